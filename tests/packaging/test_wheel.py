"""The package as pip builds and installs it, used outside the checkout.

pip makes the same wheel for `pip install .` and for a git URL.
"""

import functools
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest
from jpeg_writer import lossless
from numpy.testing import assert_array_equal
from PIL import Image

ROOT = Path(__file__).parents[2]

OPS = """
import opdock as od

invert = od.python_op(lambda x: 255 - x)
"""

TYPED = """
import opdock as od

edges: od.Tensor = od.ops.image.sobel(od.empty((2, 2)), border="zero")
od.ops.image.sobel(edges, border="zeros")
od.ops.mine.anything(edges)
"""


def build(folder, build_dir, before=":", after=":"):
    """The two shell commands may use what ./dev does."""
    source = f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else ROOT
    # With the options of the build under test, ccache has most of the objects.
    options = json.loads((build_dir / "meson-info/intro-buildoptions.json").read_text())
    archs = next(option["value"] for option in options if option["name"] == "gpu_archs")
    quick = [f"-Csetup-args=-Dgpu_archs={','.join(archs)}", "-Csetup-args=-Db_ndebug=false"]
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder]
    # pip builds in a new folder each time, which ccache must see past.
    script = f'. scripts/setup.sh; {before}; CCACHE_BASEDIR={tempfile.gettempdir()} "$@"; {after}'
    subprocess.run(["bash", "-ec", script, "bash", *pip, *quick, source], cwd=ROOT, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, build_dir):
    build(folder := tmp_path_factory.mktemp("wheel"), build_dir)
    return next(folder.glob("opdock-*.whl"))


@pytest.fixture(scope="module")
def bundled_wheel(tmp_path_factory, build_dir):
    pytest.importorskip("auditwheel", reason="it comes with ./dev test --all")
    if not Path("/etc/debian_version").exists() or not shutil.which("micromamba"):
        pytest.skip("the bundled libraries come from Debian's packages, and through micromamba")
    folder = tmp_path_factory.mktemp("bundled")
    bundle = f"{sys.executable} scripts/bundle_wheel.py {folder}/*.whl {folder}"
    build(folder, build_dir, "use_wheel_libraries", bundle)
    return next(folder.glob("opdock-*manylinux*.whl"))


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Gives a virtual environment that has only that wheel and what it requires."""

    @functools.cache
    def environment_of(wheel):
        venv.create(folder := tmp_path_factory.mktemp("installed"))
        pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
        subprocess.run([*pip, "install", "--quiet", "--no-compile", wheel], check=True)
        return folder

    return environment_of


@pytest.fixture(scope="module", params=["wheel", "bundled_wheel"])
def environment(request, install):
    return install(request.getfixturevalue(request.param))


@pytest.fixture
def run(environment, tmp_path):
    """Runs a shell command with nothing of the checkout in its environment."""

    def shell(command):
        env = {"PATH": f"{environment}/bin:{os.defpath}"}
        done = subprocess.run(
            ["sh", "-ec", command], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return shell


def test_the_wheel_keeps_everything_inside_the_package(wheel):
    names = [name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name]
    assert all(name.startswith("opdock/") for name in names)
    wanted = ["py.typed", "include/dlpack/LICENSE", "lib/opdock/plugins/python.so"]
    bridges = [*ROOT.glob("bindings/jax/*"), *ROOT.glob("bindings/tensorflow/*")]
    wanted += [f"sources/{path.parent.name}/{path.name}" for path in bridges]
    assert {f"opdock/{name}" for name in wanted} <= set(names)


def test_the_bundled_wheel_needs_only_what_every_linux_has(bundled_wheel, install):
    common = r"linux-vdso|ld-linux|lib(c|m|dl|pthread|rt|z|gcc_s|stdc\+\+)\.so"
    folder = install(bundled_wheel)
    binaries = [*folder.glob("lib/*/site-packages/opdock/**/*.so*")]
    binaries += folder.glob("lib/*/site-packages/opdock/bin/opdock")
    found = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=True).stdout
    assert "libjpeg" in found
    outside = [line for line in found.splitlines() if str(folder) not in line]
    assert [line for line in outside if not re.search(common, line)] == []
    licences = {path.name for path in folder.glob("lib/*/site-packages/opdock-*/licenses/*")}
    assert {
        "LICENSE",
        "libhwy",
        "libjpeg",
        "libpng16",
        "libtiff",
        "libavif",
        "nanobind",
    } <= licences


def test_the_bundled_wheel_is_small_and_decodes_every_format(
    bundled_wheel, install, tmp_path, rocket
):
    assert bundled_wheel.stat().st_size < 50e6
    command = install(bundled_wheel) / "bin/opdock"
    (files := tmp_path / "files").mkdir()
    photo = Image.open(rocket).crop((280, 300, 350, 360))
    for kind in ("png", "webp", "gif", "bmp", "avif"):
        photo.save(files / f"{kind}.{kind}")
    photo.save(files / "tiff.tiff", compression="jpeg")
    (files / "lossless.jpg").write_bytes(lossless(np.asarray(photo)))
    (files / "lossless_gray.jpg").write_bytes(lossless(np.asarray(photo)[..., :1]))
    photo.save(file := io.BytesIO(), "jpeg", progressive=True)
    (files / "few_scans.jpg").write_bytes(
        b"\xff\xda".join(file.getvalue().split(b"\xff\xda")[:3]) + b"\xff\xd9"
    )
    subprocess.run([command, "run", "core.copy", files, "-o", f"{tmp_path}/out/"], check=True)
    for path in files.iterdir():
        decoded = Image.open(tmp_path / "out" / f"{path.stem}.png")
        assert_array_equal(decoded, Image.open(path).convert("RGB"), path.name)


def test_the_command_and_the_package_agree_on_the_main_job(run, rocket):
    code = f"""
import numpy as np, opdock as od
photo = od.ops.codec.decode(open({str(rocket)!r}, "rb").read())
print(np.array_equal(od.ops.image.sobel(od.ops.image.gray(photo)), np.load("edges.npy")))
"""
    run(f"opdock run 'image.gray | image.sobel' {rocket} -o edges.npy")
    assert run(f"python - <<'END'\n{code}END") == "True"


def test_the_readmes_training_example_runs(run, environment, photos, tmp_path):
    """PyTorch is borrowed from the tests' environment, which comes last in the path."""
    torchvision = pytest.importorskip("torchvision", reason="it comes with ./dev test --all")
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    if not torchvision.torch.cuda.is_available():
        example = example.replace('"cuda"', '"cpu"')
    shutil.copytree(photos, tmp_path / "train")
    borrow = f"import sys; sys.path.append({str(Path(torchvision.__file__).parents[1])!r})"
    report = "print(od.__file__, *images.shape[1:], len(labels) == len(images))"
    (tmp_path / "train.py").write_text("\n".join([borrow, example, report]))
    assert re.fullmatch(
        rf"{re.escape(str(environment))}/\S+ 3 224 224 True", run("python train.py")
    )


def test_a_plugin_builds_with_the_installed_headers_and_loads(run):
    run(f"cc -shared -fPIC $(opdock config --cflags) {ROOT}/tests/fixtures/answer.c -o answer.so")
    code = "import opdock as od; print(od.op(od.load('answer.so').ops[0])().numpy().item())"
    assert run(f'python -c "{code}"') == "42"
    assert run("opdock config --cflags")[2:] == run(
        "python -c 'import opdock; print(opdock.get_include())'"
    )


def test_a_c_host_and_the_command_find_their_python_for_a_file(run, tmp_path):
    (tmp_path / "ops.py").write_text(OPS)
    run(f"cc {ROOT}/tests/fixtures/host.c $(opdock config --cflags --libs) -pthread -o host")
    assert run("PATH=/nowhere ./host ops.py ops.invert").splitlines() == ["254 253 252"] * 2
    assert "ops.invert" in run("python -m opdock list --plugin ops.py")


@pytest.mark.parametrize("extra", ["jax", "tensorflow", "torch"])
def test_a_missing_framework_is_an_import_error_that_names_its_extra(run, extra):
    code = f"""
import importlib.metadata, opdock as od
assert "{extra}" in importlib.metadata.metadata("opdock").get_all("Provides-Extra")
try:
    od.{extra}
except ImportError as error:
    print(error)
"""
    assert run(f"python - <<'END'\n{code}END").endswith(f"pip install 'opdock[{extra}]'")


def test_the_stubs_know_each_operators_attributes(environment, tmp_path):
    pytest.importorskip("mypy", reason="it comes with ./dev lint")
    (tmp_path / "typed.py").write_text(TYPED)
    command = ["-m", "mypy", "--strict", "--python-executable", environment / "bin/python"]
    done = subprocess.run(
        [sys.executable, *command, "typed.py"], cwd=tmp_path, capture_output=True, text=True
    )
    (error,) = (line for line in done.stdout.splitlines() if ": error: " in line)
    assert error.startswith('typed.py:5: error: Argument "border"')
