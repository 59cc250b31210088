"""The RMSNorm project, copied out, built as a wheel, installed in a new environment, and used."""

import json
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "examples/rmsnorm"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def environment(prefix, tmp_path_factory):
    """It sees the installed opdock, and then this environment's frameworks."""
    pytest.importorskip("mesonpy", reason="it comes with ./dev test --all")
    folder = tmp_path_factory.mktemp("rmsnorm")
    shutil.copytree(SOURCE, folder / "project")
    venv.create(folder / "venv", symlinks=True)
    packages = next(folder.glob("venv/lib/*/site-packages"))
    ours = next(prefix.rglob("opdock/__init__.py")).parents[1]
    (packages / "outer.pth").write_text("\n".join([str(ours), *site.getsitepackages()]))
    python = folder / "venv/bin/python"
    path = f"{prefix}/bin:{sys.prefix}/bin:$PATH"
    script = f"""PATH={path} {python} -m pip wheel --quiet --no-deps --no-build-isolation ./project
        {python} -m pip install --quiet --no-deps opdock_norms-*.whl"""
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
    return folder


@pytest.fixture
def python(shell, environment):
    return lambda words: shell(f"{environment}/venv/bin/python {words}")


def test_it_is_found_by_its_name_and_loaded_only_then(python, tmp_path):
    (tmp_path / "use.py").write_text("""
import sys, numpy as np, opdock as od
def is_loaded():
    return "norms.so" in open("/proc/self/maps").read()
od.ops.image.gray, od.list_ops()
assert "norms" in dir(od.ops) and not is_loaded()
rms_norm = od.ops.norms.rms_norm
assert is_loaded() and "opdock_norms" not in sys.modules
od.trace(lambda x: rms_norm(x, np.float32([1, 2]))).save("graph.json")
np.save("x.npy", np.float32([3, -3]))
""")
    python("use.py")
    assert '"plugins"' in (tmp_path / "graph.json").read_text()
    python("-m opdock run graph.json x.npy -o y.npy")
    assert python("-c 'import numpy; print(numpy.load(\"y.npy\").round(4))'") == "[ 1. -2.]\n"
    assert "norms is installed" in python("-m opdock list")
    manifest = json.loads(python("-m opdock info norms --json --no-load"))
    assert manifest["operators"][0]["backward"] == "norms.rms_norm_backward"


def test_it_passes_against_its_reference(python, device):
    report = python(f"-m opdock check norms --device {device} --reference {SOURCE}/reference.py")
    assert "2 passed, 0 failed" in report
    assert "reference gave no result" not in report


@pytest.mark.parametrize(
    ("script", "module"), [("torch", "torch"), ("jax", "jax"), ("onnx", "onnxruntime")]
)
def test_it_works_in_each_framework(python, script, module):
    pytest.importorskip(module, reason="it comes with ./dev test --all")
    assert float(python(f"{SOURCE}/use_{script}.py").split()[0]) < 1e-4
