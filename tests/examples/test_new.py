"""`opdock new`: its projects build and pass `opdock check` as they are."""

import os
from pathlib import Path

import numpy as np
import pytest


def build_and_check(shell, tmp_path, options):
    printed = shell(f"opdock new 'my-op' {options}")
    steps = "\n".join(line for line in printed.splitlines() if line.startswith("  "))
    log = shell(steps + "\nmeson test -C build; opdock info build/my_op.so --json --no-load")
    assert "warning" not in log.lower()
    assert "1 passed, 0 failed, 0 unchecked" in log
    np.save(tmp_path / "x.npy", np.float32([1, 2]))
    shell("opdock run --plugin my-op/build/my_op.so 'my_op.scale factor=3' x.npy -o y.npy")
    assert np.load(tmp_path / "y.npy").tolist() == [3, 6]
    return log


def test_a_new_c_project_passes(shell, tmp_path):
    build_and_check(shell, tmp_path, "--lang c")


@pytest.mark.parametrize("options", ["--cuda --vulkan", "--lang c --cuda --vulkan"])
@pytest.mark.slow
def test_a_new_project_for_three_devices_passes_with_or_without_a_gpu(
    shell, tmp_path, nvcc, glslang, vulkan, options
):
    log = build_and_check(shell, tmp_path, options)
    assert "cuda:0: passed" in log or "cuda: skipped" in log
    assert "cuda:0: passed" in log or "OPDOCK_REQUIRE_GPU" not in os.environ
    assert "vulkan:0: passed" in shell(f"opdock check my-op/build/my_op.so --device {vulkan}")
    needed = shell("readelf -d my-op/build/my_op.so")
    assert not any(name in needed for name in ("libcudart", "vulkan", "opdock.so", "hwy"))
    if "--lang c" in options:
        shell("cd my-op; sed -i 's/first_group + //' scale.comp; ninja -C build")
        assert "vulkan:0: failed" in shell(f"! opdock check my-op/build/my_op.so --device {vulkan}")


@pytest.mark.slow
def test_a_new_wheel_is_found_once_installed(shell, tmp_path):
    """The kit's project, here for the CPU alone, in pip's own isolation."""
    options = "-Csetup-args=-Dcuda=disabled -Csetup-args=-Dvulkan=disabled"
    shell(f"opdock new my-op --wheel; pip install -q --no-deps --target site {options} ./my-op")
    np.save(tmp_path / "x.npy", np.float16([1, 2]))
    shell("opdock run my_op.scale x.npy -o y.npy", OPDOCK_PACKAGE_PATH=str(tmp_path / "site"))
    assert np.load(tmp_path / "y.npy").tolist() == [2, 4]


@pytest.mark.parametrize("name", ["test", "all"])
def test_a_project_may_have_the_name_of_a_target_of_meson(shell, name):
    printed = shell(f"opdock new {name} --lang c")
    log = shell("\n".join(line for line in printed.splitlines() if line.startswith("  ")))
    assert f"{name}.scale: passed" in log


def test_a_project_builds_though_opdock_is_not_on_the_path(shell, prefix):
    shell("""opdock new far --lang c; cd far; ln -s "$(command -v ninja)" ninja
        PATH="$PWD:/usr/bin:/bin" "$(command -v meson)" setup build; ninja -C build""")
    assert str(prefix / "include") in shell("cat far/build/compile_commands.json")


@pytest.mark.parametrize(
    ("status", "words", "message"),
    [
        (2, ["9lives"], "cannot be a plugin's name"),
        (2, ['a"b'], "cannot be a plugin's name"),
        (2, ["opdock"], "kept for opdock's own operators"),
        (2, ["image"], "'image' is the name of the plugin"),
        (2, ["mine", "--lang", "rust"], "expected c or cpp"),
        (1, ["absent/mine"], "cannot create absent/mine"),
        (1, ["taken"], "cannot create taken: File exists"),
    ],
)
def test_a_project_that_cannot_be_written_is_refused(opdock, status, words, message):
    Path("taken").mkdir()
    Path("taken/meson.build").write_text("mine")
    assert message in opdock.refuses(status, "new", *words)
    assert Path("taken/meson.build").read_text() == "mine"
