"""`opdock new`: its projects build and pass `opdock check` as they are."""

import os
from pathlib import Path

import numpy as np
import pytest


def build_and_check(shell, tmp_path, options):
    printed = shell(f"opdock new 'my-op' {options}")
    steps = "\n".join(line for line in printed.splitlines() if line.startswith("  "))
    log = shell(steps + "\nmeson test -C build")
    assert "warning" not in log.lower()
    assert "1 passed, 0 failed, 0 unchecked" in log
    np.save(tmp_path / "x.npy", np.float32([1, 2]))
    shell("opdock run --plugin my-op/build/my_op.so 'my_op.scale factor=3' x.npy -o y.npy")
    assert np.load(tmp_path / "y.npy").tolist() == [3, 6]
    return log


@pytest.mark.parametrize("options", ["", "--lang c"])
def test_a_new_project_passes(shell, tmp_path, options):
    build_and_check(shell, tmp_path, options)


@pytest.mark.parametrize("options", ["--cuda", "--lang c --cuda"])
@pytest.mark.slow
def test_a_new_cuda_project_passes_with_or_without_a_gpu(shell, tmp_path, nvcc, options):
    log = build_and_check(shell, tmp_path, options)
    assert "cuda:0: passed" in log or "cuda: skipped" in log
    assert "cuda:0: passed" in log or "OPDOCK_REQUIRE_GPU" not in os.environ
    assert "libcudart" not in shell("readelf -d my-op/build/my_op.so")


@pytest.mark.parametrize(
    "options", ["", "--lang c", pytest.param("--cuda", marks=pytest.mark.slow)]
)
def test_a_new_vulkan_project_passes(shell, tmp_path, request, glslang, vulkan, options):
    if "cuda" in options:
        request.getfixturevalue("nvcc")
    build_and_check(shell, tmp_path, f"--vulkan {options}")
    assert "vulkan:0: passed" in shell(f"opdock check my-op/build/my_op.so --device {vulkan}")
    assert "vulkan" not in shell("readelf -d my-op/build/my_op.so")
    shell("cd my-op; sed -i 's/first_group + //' scale.comp; ninja -C build")
    assert "vulkan:0: failed" in shell(f"! opdock check my-op/build/my_op.so --device {vulkan}")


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
