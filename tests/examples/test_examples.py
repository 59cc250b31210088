"""examples/, each built with the command in its first line, against an installation."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("compiler", [None, "clang"])
def test_the_c_plugin_inverts(build, shell, rocket, tmp_path, compiler):
    build("c_plugin/invert.c", compiler)
    shell(
        f"opdock check invert.so; opdock run --plugin invert.so negative.invert {rocket} -o y.png"
    )
    assert np.array_equal(Image.open(tmp_path / "y.png"), 255 - np.asarray(Image.open(rocket)))


@pytest.mark.parametrize("compiler", [None, "clang++"])
def test_the_cpp_plugin_scales(build, shell, tmp_path, compiler):
    build("cpp_plugin/scale.cpp", compiler)
    np.save(tmp_path / "x.npy", np.float32([1, 2]))
    shell(
        "opdock check scale.so; opdock run --plugin scale.so 'demo.scale factor=3' x.npy -o y.npy"
    )
    assert np.load(tmp_path / "y.npy").tolist() == [3, 6]


def test_the_plugin_with_a_shape_rule_counts(build, shell, rocket, tmp_path):
    build("cpp_plugin/histogram.cpp")
    shell("opdock check histogram.so")
    shell(f"opdock run --plugin histogram.so 'stats.histogram bins=8' {rocket} -o y.npy")
    expected, _ = np.histogram(Image.open(rocket), 8, (0, 256))
    assert np.array_equal(np.load(tmp_path / "y.npy"), expected)


@pytest.mark.parametrize("example", ["cpp_plugin/scale.cpp", "hosts/host.cpp"])
def test_an_older_standard_is_the_first_error(shell, example):
    command = f"c++ -std=c++17 -fsyntax-only $(opdock config --cflags) {EXAMPLES / example}"
    assert "-std=c++20" in shell(f"{command} 2>&1 | grep -m1 'error:'")


def test_the_vulkan_plugin_darkens(build, shell, tmp_path, glslang, vulkan):
    build("vulkan_plugin/darken.comp")
    build("vulkan_plugin/darken.cpp")
    np.save(tmp_path / "x.npy", np.uint8([0, 3, 255]))
    options = f"--plugin darken.so --device {vulkan} --fallback error"
    shell(f"opdock run light.darken x.npy -o y.npy {options}")
    assert np.load(tmp_path / "y.npy").tolist() == [0, 2, 128]
    assert shell(f"opdock check darken.so --device {vulkan}").startswith("light.darken: passed")


def test_the_vulkan_app_finds_the_gradient(shell, build_dir, vulkan):
    """The layer prints its messages."""
    layers = "VK_LAYER_KHRONOS_validation" if os.environ["OPDOCK_VULKAN_VALIDATE"] == "1" else ""
    enables = "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"
    app = str(build_dir / "examples/vulkan_app")
    assert shell(app, VK_INSTANCE_LAYERS=layers, VK_LAYER_ENABLES=enables) == "40 80 80 40\n"


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_the_cuda_plugin_blends(build, shell, tmp_path, nvcc, device):
    build("cuda_plugin/blend.cu")
    np.save(tmp_path / "a.npy", np.uint8([0, 200, 255]))
    np.save(tmp_path / "b.npy", np.uint8([100, 0, 255]))
    options = f"--plugin blend.so --device {device} --fallback error"
    shell(f"opdock run 'mix.blend percent=25' a.npy b.npy -o y.npy {options}")
    assert np.load(tmp_path / "y.npy").tolist() == [25, 150, 255]
    assert shell(f"opdock check blend.so --device {device}").startswith("mix.blend: passed")


@pytest.mark.parametrize("compiler", [None, "clang++"])
def test_the_cpp_host_finds_the_gradient(build, shell, device, compiler):
    build("hosts/host.cpp", compiler)
    assert shell(f"./host {device}") == "40 80 80 40\n"


def test_the_dlopen_host_adds_and_links_nothing(build, shell):
    build("hosts/dlopen_host.c")
    assert shell("./dlopen_host $(opdock config --lib-dir)/libopdock.so.1") == "2 4 6\n"
    assert "opdock" not in shell("readelf -d dlopen_host")


def test_the_ctypes_host_finds_the_gradient(shell, prefix):
    script = EXAMPLES / "hosts/ctypes_host.py"
    assert shell(f"python {script} {prefix}/lib/libopdock.so.1") == "40 80 80 40\n"


def test_pkg_config_gives_the_flags(shell, prefix):
    commands = f"""
        export PKG_CONFIG_PATH="$(opdock config --pkg-config-dir)"
        plugin=$(pkg-config --cflags --libs opdock-plugin)
        host=$(pkg-config --cflags --libs 'opdock >= 1.0')
        cc -shared -fPIC {EXAMPLES}/c_plugin/invert.c $plugin -o p.so
        cc {ROOT}/tests/fixtures/host.c $host -pthread -o host
        LD_LIBRARY_PATH={prefix}/lib:$LD_LIBRARY_PATH ./host ./p.so core.copy
    """
    assert shell(commands) == "1 2 3\n" * 2


def test_cmake_finds_the_package(shell):
    if not shutil.which("cmake"):
        pytest.skip("cmake comes with ./dev test --all")
    shell(f'cmake -S {EXAMPLES} -B build -Dopdock_DIR="$(opdock config --cmake-dir)"')
    assert shell("cmake --build build >&2; cd build; ctest >&2; ./host") == "40 80 80 40\n"


def test_the_manual_shows_the_examples_as_they_are():
    shown = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    whole = ["[cv]*_plugin/*", "hosts/*host.*", "imagenet/*graph*.*", "kit/*", "rmsnorm/*.py"]
    files = [file for pattern in whole for file in EXAMPLES.glob(pattern)]
    assert len(files) == 24
    assert [file.name for file in files if file.read_text() not in shown] == []

    # On the pages for plugin authors, all code is lines of a file that the tests build or run.
    def unindented(text):
        return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"

    files += [*EXAMPLES.glob("rmsnorm/*.*"), ROOT / "tests/fixtures/model.cpp"]
    sources = "".join(unindented(file.read_text()) for file in files)
    for page in ("plugins.md", "plugin-details.md", "kit.md"):
        blocks = (ROOT / "docs" / page).read_text().split("```")[1::2]
        code = [block.partition("\n")[2] for block in blocks if not block.startswith("sh\n")]
        assert code
        assert [block for block in code if unindented(block) not in sources] == []
