"""The tool on Vulkan, and where Vulkan is missing."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest


def reason(tool):
    (entry,) = [d for d in tool.json("devices") if d["name"].startswith("vulkan")]
    assert entry["reason"] in tool.text("devices")
    return entry["reason"]


def test_without_a_driver_the_rest_works_and_devices_says_why(opdock, vulkan):
    tool = opdock.having(VK_ICD_FILENAMES="absent.json", VK_DRIVER_FILES="absent.json")
    assert reason(tool) == "Vulkan failed to start: no driver is installed"
    assert tool.run("core.copy", np.uint8([1])).tolist() == [1]
    message = tool.refuses(1, "run", "core.copy", "input0", "-o", "y.npy", "--device", vulkan)
    assert "vulkan is not available: Vulkan failed to start" in message


def test_without_a_loader_devices_says_why(opdock, vulkan):
    Path("libvulkan.so.1").write_bytes(b"not a library")
    path = f"{Path.cwd()}:{opdock.env.get('LD_LIBRARY_PATH', '')}"
    assert "no Vulkan loader is installed" in reason(opdock.having(LD_LIBRARY_PATH=path))


def test_a_device_without_an_essential_feature_is_left_out(opdock, vulkan):
    tool = opdock.having(OPDOCK_VULKAN_DISABLE="shaderInt8,bufferDeviceAddress")
    assert reason(tool).endswith(" lacks bufferDeviceAddress")


def test_a_driver_on_the_cpu_must_be_named(opdock, vulkan):
    drivers = list(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not drivers:
        pytest.skip("lavapipe is not installed")
    tool = opdock.having(VK_ICD_FILENAMES=drivers[0], VK_DRIVER_FILES=drivers[0])
    assert tool.run("core.copy", np.uint8([1]), options=["--device", vulkan]).tolist() == [1]
    message = tool.refuses(1, "run", "core.copy", "input0", "-o", "y.npy", "--device", "vulkan")
    assert "runs on the CPU; name it as 'vulkan:0'" in message
    assert "vulkan:0: skipped" in tool.text("check", "--op", "core.stack")


@pytest.mark.parametrize(
    ("feature", "chain", "dtype"),
    [
        ("shaderInt64", "image.sobel", np.uint8),
        ("storageBuffer8BitAccess", "image.flip", np.uint8),
        ("shaderFloat64", "core.add", np.float64),
    ],
)
def test_explain_names_the_feature_behind_a_fallback(opdock, vulkan, rng, feature, chain, dtype):
    inputs = [rng.integers(0, 99, (5, 7)).astype(dtype)] * (2 if chain == "core.add" else 1)
    expected = opdock.run(chain, *inputs)
    words = ["run", chain, *(f"input{at}" for at in range(len(inputs))), "-o", "y.npy"]
    done = opdock.having(OPDOCK_VULKAN_DISABLE=feature)(*words, "--device", vulkan, "--explain")
    assert f"the device lacks {feature}" in done.stdout.decode()
    assert f"the device lacks {feature}" in done.stderr
    assert np.array_equal(np.load("y.npy"), expected)


def test_a_message_of_the_validation_layer_fails_the_call(opdock, vulkan):
    """The shader has a layout that needs a feature, which SPIR-V does not declare."""
    if opdock.env["OPDOCK_VULKAN_VALIDATE"] != "1" or not shutil.which("glslangValidator"):
        pytest.skip("it needs validation and glslang")
    example = Path(__file__).parents[2] / "examples/vulkan_plugin"
    shader = (example / "darken.comp").read_text()
    shader = shader.replace(
        "#version 460", "#version 460\n#extension GL_EXT_scalar_block_layout : require"
    )
    shader = shader.replace("(push_constant)", "(push_constant, scalar)").replace(
        "percent;", "percent, odd; uvec2 pair;"
    )
    Path("darken.comp").write_text(shader)
    source = Path(shutil.copy(example / "darken.cpp", "."))
    commands = [text.partition("\n")[0][3:] for text in (shader, source.read_text())]
    script = f'opdock() {{ "{opdock.path}" "$@"; }}; ' + "; ".join(commands)
    subprocess.run(["sh", "-ec", script], check=True, capture_output=True)
    np.save("x.npy", np.uint8([1]))
    words = ["--plugin", "darken.so", "light.darken", "x.npy", "-o", "y.npy", "--device", vulkan]
    tool = opdock.having(OPDOCK_VULKAN_DISABLE="scalarBlockLayout")
    assert "Vulkan's validation layer says: " in tool.refuses(1, "run", *words)
