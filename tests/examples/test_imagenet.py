"""examples/imagenet: graphs for training and evaluation, and a C program that runs a saved one."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import opdock as od

EXAMPLE = Path(__file__).parents[2] / "examples/imagenet"


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(EXAMPLE / "graphs.py"))


def test_evaluation_equals_torchvision(example, photos, device):
    torchvision = pytest.importorskip("torchvision", reason="it comes with ./dev test --all")
    t = torchvision.transforms
    normalize = t.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    steps = t.Compose([t.Resize(256), t.CenterCrop(224), t.ToTensor(), normalize])
    expected, labels = zip(*torchvision.datasets.ImageFolder(photos, steps), strict=True)
    (batch,) = od.Loader(od.ImageFolder(photos), od.trace(example["evaluate"]), 64, device=device)
    assert_allclose(batch[0].numpy(), np.stack(expected), rtol=0, atol=1e-5)
    assert tuple(batch[1].numpy()) == labels


def test_c_gives_pythons_bytes(
    example, build, shell, photos, rocket, tmp_path, monkeypatch, capsys, device
):
    monkeypatch.chdir(tmp_path)
    example["main"](photos, device)
    assert capsys.readouterr().out.startswith("(23, 3, 224, 224) (23,)\n1 batches, 23 samples")
    build("imagenet/run_graph.c")
    shell(f"./run_graph evaluate.json {device} < {rocket} > result")
    expected = od.trace(example["evaluate"])(rocket.read_bytes())
    assert Path("result").read_bytes() == expected.numpy().tobytes()


@pytest.mark.slow
def test_a_timm_model_learns_with_the_recipe(tmp_path, rng, monkeypatch, capsys, device):
    torch = pytest.importorskip("torch", reason="it comes with ./dev test --all")
    if device.startswith("vulkan"):
        pytest.skip("PyTorch has no Vulkan")
    for at in range(96):
        pixels = rng.integers(0, 128, (40, 50, 3), np.uint8)
        pixels[..., at % 3] += 120
        (folder := tmp_path / ("val" if at < 12 else "train") / "rgb"[at % 3]).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(pixels).save(folder / f"{at}.jpg")
    words = f"train_timm.py {tmp_path} --model test_resnet --size 32 --batch-size 12 --epochs 12"
    monkeypatch.setattr("sys.argv", [*words.split(), "--device", device])
    torch.manual_seed(0)
    runpy.run_path(str(EXAMPLE / "train_timm.py"), run_name="__main__")
    assert capsys.readouterr().out.endswith("accuracy 100.0%\n")
