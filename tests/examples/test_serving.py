"""examples/serving: DETR finds the same objects, and its preprocessing runs without Python."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import skimage
from numpy.testing import assert_allclose
from PIL import Image

import opdock as od

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples/serving/detect.py"
PHOTO = Path(skimage.__file__).parent / "data/coffee.png"


def test_detr(build, shell, rocket, tmp_path, monkeypatch, capsys):
    transformers = pytest.importorskip("transformers", reason="it comes with ./dev test --all")
    import torch

    example = runpy.run_path(str(EXAMPLE))
    try:
        model = transformers.DetrForObjectDetection.from_pretrained(example["MODEL"]).eval()
    except OSError:
        pytest.skip("the model cannot be downloaded")
    monkeypatch.chdir(tmp_path)
    example["main"](PHOTO, "result.png")
    ours = [line.rsplit(" ", 4) for line in capsys.readouterr().out.splitlines()]

    processor = transformers.AutoImageProcessor.from_pretrained(example["MODEL"])
    with torch.inference_mode():
        outputs = model(**processor(Image.open(PHOTO), return_tensors="pt"))
    (theirs,) = processor.post_process_object_detection(outputs, 0.9, [(400, 600)])
    assert [name for name, *_ in ours] == [
        model.config.id2label[n] for n in theirs["labels"].tolist()
    ]
    assert "cup" in [name for name, *_ in ours]
    assert_allclose([list(map(int, box)) for _, *box in ours], theirs["boxes"], 0, 1)
    assert (np.asarray(Image.open("result.png")) == (255, 0, 0)).all(2).sum() > 1000

    build("serving/serve.cpp")
    printed = shell(f"./serve detr.json cpu {PHOTO} {rocket}")
    assert printed == "pixel_values: 2x3x800x1200\npixel_mask: 2x800x1200\n"
    exact = transformers.AutoImageProcessor.from_pretrained(example["MODEL"], backend="pil")
    for name, expected in exact(
        [Image.open(PHOTO), Image.open(rocket)], return_tensors="np"
    ).items():
        assert_allclose(np.fromfile(f"{name}.bin", expected.dtype), expected.ravel(), 0, 1e-6)

    # A transform's graph has a tensor for each file.
    graph = od.trace(lambda data: {"small": od.ops.image.resize(od.ops.codec.decode(data), size=4)})
    graph.save("small.json")
    assert shell(f"./serve small.json cpu {PHOTO} {rocket}") == "small: 4x4x3\n" * 2
    expected = np.asarray(graph([PHOTO.read_bytes(), rocket.read_bytes()]))
    assert Path("small.bin").read_bytes() == expected.tobytes()
