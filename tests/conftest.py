"""Fixtures for tests of the tool and the package in the build folder, OPDOCK_BUILD_DIR."""

import functools
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import skimage
from PIL import Image

BUILD = Path(os.environ.get("OPDOCK_BUILD_DIR") or Path(__file__).parents[1] / "build").resolve()
sys.path.insert(0, str(BUILD / "bindings/python"))
os.environ["OPDOCK_EXTRA_BACKEND"] = str(BUILD / "tests/mock.so")
# A message of the validation layer then fails the call, and so the test.
os.environ.setdefault("OPDOCK_VULKAN_VALIDATE", "1")
os.environ.setdefault("OPDOCK_CACHE_DIR", str(BUILD / "cache"))
# JAX would otherwise take most of a GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


class Tool:
    """Runs the tool in the working directory, whatever opdock's variables are outside."""

    path = BUILD / "tools/cli/opdock"

    def __init__(self, **variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPDOCK_")}
        inherited["OPDOCK_VULKAN_VALIDATE"] = os.environ["OPDOCK_VULKAN_VALIDATE"]
        self.env = inherited | {name: str(value) for name, value in variables.items()}

    def having(self, **variables):
        return Tool(**variables)

    def __call__(self, *words, status=0, **options):
        """Checks the exit status. The result's stderr is text, and its stdout bytes."""
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("timeout", 120)
        done = subprocess.run([self.path, *words], stderr=subprocess.PIPE, env=self.env, **options)
        done.stderr = done.stderr.decode(errors="replace")
        assert done.returncode == status, done.stderr
        return done

    def text(self, *words):
        return self(*words).stdout.decode()

    def json(self, *words):
        return json.loads(self.text(*words, "--json"))

    def refuses(self, status, *words, **options):
        """Returns the message of a failure, which must leave the folder's entries as they were."""
        before = set(Path().iterdir())
        message = self(*words, status=status, **options).stderr
        assert message.startswith("opdock: error: ")
        assert set(Path().iterdir()) == before
        return message

    def run(self, chain, *inputs, options=()):
        """Runs a chain, with no warning, on arrays, files' names or bytes. Returns the array."""
        names = []
        for index, given in enumerate(inputs):
            name = f"input{index}"
            if isinstance(given, bytes):
                Path(name).write_bytes(given)
            elif isinstance(given, np.ndarray):
                with Path(name).open("wb") as file:
                    np.save(file, given)
            else:
                name = given
            names.append(name)
        assert self("run", chain, *names, "-o", "result.npy", *options).stderr == ""
        return np.load("result.npy")


@functools.cache
def why_unavailable(kind):
    found = next(d for d in Tool().json("devices") if d["name"].partition(":")[0] == kind)
    return found["reason"]


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


@pytest.fixture(scope="session")
def tool():
    if not Tool.path.is_file():
        pytest.fail(f"{Tool.path} is missing: run ./dev build, or set OPDOCK_BUILD_DIR")
    return Tool()


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """What `meson install` leaves, moved to another folder. OPDOCK_PREFIX names a ready one."""
    if ready := os.environ.get("OPDOCK_PREFIX"):
        return Path(ready)
    folder = tmp_path_factory.mktemp("install")
    install = ["install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", folder / "first"]
    subprocess.run([sys.executable, "-m", "mesonbuild.mesonmain", *install], check=True)
    return next(folder.rglob("bin/opdock")).parents[1].rename(folder / "moved")


@pytest.fixture
def opdock(tool, tmp_path, monkeypatch):
    """The tool, with an empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tool


# The peak is not ru_maxrss, which starts at that of the parent process.
PRELUDE = """\
import numpy as np, opdock as od
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * 4096
def peak_bytes():
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM"))
"""


@pytest.fixture
def python(build_dir, tmp_path):
    """Runs code in a new interpreter, which must end quietly, and returns what it printed."""

    def run(code, prelude=PRELUDE, **variables):
        env = os.environ | {"PYTHONPATH": str(build_dir / "bindings/python")} | variables
        command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
        done = subprocess.run(
            command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=240
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return done.stdout.strip()

    return run


def need_device(kind, required):
    if reason := why_unavailable(kind):
        (pytest.fail if required in os.environ else pytest.skip)(f"no {kind} device: {reason}")


@pytest.fixture
def cuda(tool):
    need_device("cuda", "OPDOCK_REQUIRE_GPU")
    return "cuda"


@pytest.fixture
def vulkan(tool):
    need_device("vulkan", "OPDOCK_REQUIRE_VULKAN")
    return "vulkan:0"


@pytest.fixture(params=["cpu", "cuda", pytest.param("vulkan", marks=pytest.mark.slow)])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def stored_graph():
    """A file of format version 1. It never changes: every release must open it."""
    return Path(__file__).parent / "fixtures/graph_v1.json"


@pytest.fixture(scope="session")
def stored_graph_saved_again(stored_graph):
    """Its node of resize_normalize is then in today's version, with the scale that it had."""
    text = stored_graph.read_text().replace(
        '"layout":"chw"', '"layout":"chw","scale":1.0,"bytes_only":false'
    )
    return text.replace('resize_normalize","version":1', 'resize_normalize","version":2')


@pytest.fixture(scope="session")
def photos(rocket, tmp_path_factory):
    """Class folders with 23 JPEG files, each another part of a photograph. Not to be changed."""
    root = tmp_path_factory.mktemp("photos")
    with Image.open(rocket) as whole:
        for at in range(23):
            folder = root / ["ant", "bee", "cat"][at % 3]
            folder.mkdir(exist_ok=True)
            part = whole.crop((9 * at, 5 * at, 190 + 17 * at, 400 - 7 * at))
            part.save(folder / f"{at:02}.jpg")
    return root


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def rocket():
    """A photograph of 427x640 pixels."""
    return Path(skimage.__file__).parent / "data/rocket.jpg"
