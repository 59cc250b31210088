"""Tensors and Python operators on Vulkan."""

import numpy as np
import pytest

import opdock as od


def test_a_numpy_function_runs_on_vulkan_tensors_by_fallback(vulkan, rng):
    seen = []

    @od.python_op(devices=["cpu"])
    def mirror(x):
        seen.append(type(x))
        return x[::-1] * 2

    x = rng.integers(0, 99, (5, 7), np.int32)
    on_device = od.from_dlpack(x).to(vulkan)
    with od.fallback("allow"):
        y = mirror(on_device)
        ragged = mirror([on_device, od.from_dlpack(x[:2]).to(vulkan)])
    assert (y.device, seen) == (vulkan, [np.ndarray] * 3)
    assert np.array_equal(y.numpy(), x[::-1] * 2)
    assert np.array_equal(ragged[1].numpy(), x[1::-1] * 2)
    with od.fallback("error"), pytest.raises(od.Error, match="it has no vulkan kernel"):
        mirror(on_device)


def test_a_function_of_dlpack_tensors_calls_shaders_and_keeps_its_input(vulkan):
    kept = []

    @od.python_op(arrays="dlpack", devices=["vulkan"])
    def square(x):
        kept.append(x)
        return od.ops.core.multiply(x, x)

    with od.fallback("error"):
        y = square(od.from_dlpack(np.int16([2, -3])).to(vulkan))
    assert (y.device, y.numpy().tolist()) == (vulkan, [4, 9])
    assert (kept[0].device, kept[0].numpy().tolist()) == (vulkan, [2, -3])


def test_a_tensor_crosses_dlpack_without_a_copy(vulkan):
    x = od.from_dlpack(np.arange(6, dtype=np.uint8)).to(vulkan)
    assert x.__dlpack_device__() == (7, 0)

    class Foreign:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    assert od.from_dlpack(Foreign()).data_ptr() == x.data_ptr()
    assert od.ops.core.add(Foreign(), x, stream=od.Stream(vulkan)).numpy()[-1] == 10
    assert np.from_dlpack(x, device="cpu").tolist() == list(range(6))


def test_a_batch_goes_into_the_rows_of_one_output(vulkan, rng):
    images = [rng.integers(0, 256, (20 + at, 31, 3), np.uint8) for at in range(5)]
    out = od.empty((5, 9, 9, 3), "uint8", vulkan)
    od.ops.image.resize([od.from_dlpack(x).to(vulkan) for x in images], size=(9, 9), out=out)
    assert np.array_equal(out.numpy(), od.ops.image.resize(images, size=(9, 9)))


def test_a_process_ends_quietly_with_work_queued_and_a_fork_is_refused(vulkan, python):
    printed = python(
        """
        import os, sys, warnings
        # NVIDIA's driver does not survive its own exit handlers in a child.
        model = next(d.description for d in od.describe_devices() if d.name == "vulkan:0")
        end = sys.exit if "llvmpipe" in model else os._exit
        warnings.simplefilter("ignore", DeprecationWarning)
        x = od.empty((300, 500, 3), "uint8", "vulkan:0")
        if (child := os.fork()) == 0:
            try:
                od.ops.image.gray(x)
            except od.Error as error:
                print(error, od.ops.core.add(np.ones(1), np.ones(1)), flush=True)
            end(0)
        assert os.waitpid(child, 0)[1] == 0
        for size in (3, 5, 7):
            x = od.ops.image.gaussian_blur(x, size=size)
        """,
        MESA_SHADER_CACHE_DISABLE="true",
    )
    assert "vulkan:0 cannot be used after a fork" in printed
    assert printed.endswith("[2.]")
