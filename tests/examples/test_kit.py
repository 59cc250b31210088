"""An outsider's operators on the installed kit, built with CMake."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SOURCE = Path(__file__).parents[2] / "examples/kit"
pytestmark = pytest.mark.slow

REFERENCE = """
import numpy as np

def as_images(function):
    def run(x, **attributes):
        y = x[..., None] if x.ndim == 2 else x
        return function(y, 3 if y.shape[-1] > 2 else 1, **attributes).reshape(x.shape)
    return run

def swiglu(x, up, beta):
    return x / (1 + np.exp(-beta * x)) * up

def swish(x, beta):
    return swiglu(x, 1, beta)

@as_images
def negative(x, colours):
    x[..., :colours] = (255 if x.dtype == np.uint8 else 1) - x[..., :colours]
    return x

@as_images
def dilate(x, colours):
    around = [np.roll(x, step, axis) for step in (-1, 1) for axis in (-2, -3)]
    x[..., 1:-1, 1:-1, :colours] = np.max([x, *around], 0)[..., 1:-1, 1:-1, :colours]
    return x
"""

TRAINING = """
import jax, numpy as np, opdock as od, torch

od.load("build/effects.so")
x = torch.linspace(-9, 9, 77, requires_grad=True)
(expected,) = torch.autograd.grad((x * torch.sigmoid(1.7 * x)).square().sum(), x)
(found,) = torch.autograd.grad(od.torch.op("effects.swish")(x, beta=1.7).square().sum(), x)
torch.testing.assert_close(found, expected)
swish = od.jax.op("effects.swish")
found = jax.grad(lambda x: (swish(x, beta=1.7) ** 2).sum())(x.detach().numpy())
torch.testing.assert_close(torch.tensor(np.asarray(found)), expected)
"""


def test_each_is_short_and_right_on_each_device(shell, python, tmp_path, request, rng):
    if not shutil.which("cmake"):
        pytest.skip("cmake comes with ./dev test --all")
    assert all(len(path.read_text().splitlines()) < 40 for path in SOURCE.glob("*.kit"))
    shutil.copytree(SOURCE, tmp_path, dirs_exist_ok=True)
    command = (SOURCE / "CMakeLists.txt").read_text().splitlines()[0].removeprefix("# ")
    assert "warning" not in shell(f"({command} -j2) 2>&1", CMAKE_GENERATOR="Ninja").lower()
    assert '"effects.ripple"' in shell("opdock info build/effects.so --json --no-load")

    (tmp_path / "reference.py").write_text(REFERENCE)
    check = "opdock check build/effects.so --op effects.swiglu --op effects.swish"
    check += " --op effects.negative --op effects.dilate"
    assert "4 passed" in shell(f"{check} --reference reference.py")
    np.save(tmp_path / "x.npy", x := rng.integers(0, 256, (40, 50, 3), np.uint8))
    shell("opdock run --plugin build/effects.so effects.ripple x.npy -o y.npy")
    slid = [np.pad(row, [(4, 4), (0, 0)])[abs(y % 16 - 8) :][:50] for y, row in enumerate(x)]
    assert np.array_equal(np.load(tmp_path / "y.npy"), slid)
    for kind in ["nearest", "bilinear", "bicubic"]:
        chain = f"'effects.shear slope=-0.375 filter={kind}'"
        shell(f"opdock run --plugin build/effects.so {chain} x.npy -o {kind}.npy")
        matrix, method = (1, -0.375, 0.1875, 0, 1, 0), Image.Resampling[kind.upper()]
        sheared = Image.fromarray(x).transform((50, 40), Image.Transform.AFFINE, matrix, method)
        assert np.array_equal(np.load(tmp_path / f"{kind}.npy"), sheared)

    vulkan = request.getfixturevalue("vulkan")
    assert "7 passed" in shell(
        f"opdock check build/effects.so --device {vulkan}", OPDOCK_VULKAN_VALIDATE="0"
    )

    pytest.importorskip("torch")
    pytest.importorskip("jax")
    python(TRAINING)
