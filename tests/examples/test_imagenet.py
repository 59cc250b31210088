"""examples/imagenet: graphs for training and evaluation, and a C program that runs a saved one."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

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
