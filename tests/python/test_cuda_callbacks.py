"""CuPy and PyTorch functions as operators on CUDA, each beside its twin on the CPU."""

import contextlib
import threading

import numpy as np
import pytest

import opdock as od
from opdock import _frameworks

KERNELS = """
typedef unsigned char u8;
extern "C" __global__ void squared_difference(const float* a, const float* b, float* y, int n) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < n) y[at] = (a[at] - b[at]) * (a[at] - b[at]);
}
extern "C" __global__ void mix(const u8* a, const u8* b, u8* y, int n) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < n) y[at] = at % 3 == 1 ? b[at] : a[at + 2 - 2 * (at % 3)];
}
extern "C" __global__ void gray(const u8* x, u8* y, int n) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  x += 3 * at;
  if (at < n) y[at] = (19595 * x[0] + 38470 * x[1] + 7471 * x[2] + 32768) >> 16;
}
"""


@pytest.fixture
def images(rng):
    """A ragged batch, with one sample that is not compact."""
    batch = [rng.integers(0, 256, (height, 50, 3), np.uint8) for height in (1, 33, 64)]
    return [*batch, batch[-1][::-1, ::2]]


def on_gpu(cupy, images):
    batch = [cupy.asarray(image) for image in images[:-1]]
    return [*batch, batch[-1][::-1, ::2]]


def assert_equal(found, expected):
    assert [y.tolist() for y in found] == [y.tolist() for y in expected]


@pytest.fixture
def launch(cupy):
    module = cupy.RawModule(code=KERNELS)

    def run(name, y, *inputs):
        module.get_function(name)(((y.size + 255) // 256,), (256,), (*inputs, y, np.int32(y.size)))
        return y

    return run


def test_cuda_array_code_gets_cupy_and_equals_numpy(cupy, images):
    kinds = set()

    @od.python_op(num_outputs=2)
    def stretch(x):
        kinds.add(type(x))
        return (x.astype("i4") * 3 - x.min())[::-1], x

    for found, expected in zip(stretch(on_gpu(cupy, images)), stretch(images), strict=True):
        assert_equal(found, expected)
    assert kinds == {np.ndarray, cupy.ndarray}


def test_cuda_raw_kernel_of_squared_differences(cupy, launch, images):
    op = od.python_op(lambda a, b: launch("squared_difference", cupy.empty_like(a), a, b))
    a, b = [x.astype("f4") / 7 for x in images], [x.astype("f4")[..., ::-1] for x in images]
    twin = od.python_op(lambda a, b: (a - b) ** 2)
    assert_equal(op([*map(cupy.asarray, a)], [*map(cupy.asarray, b)]), twin(a, b))


def test_cuda_raw_kernel_that_mixes_channels(cupy, launch, images):
    def mix(xs, ys):
        return [launch("mix", cupy.empty_like(x), x, y) for x, y in zip(xs, ys, strict=True)]

    twin = od.python_op(lambda a, b: np.stack([a[..., 2], b[..., 1], a[..., 0]], -1))
    batch = on_gpu(cupy, images)
    found = od.python_op(mix, batch=True, arrays="cupy")(batch, [~x for x in batch])
    assert_equal(found, twin(images, [~x for x in images]))


def test_cuda_raw_kernel_of_gray(cupy, launch, images):
    op = od.python_op(lambda x: launch("gray", cupy.empty((*x.shape[:2], 1), "u1"), x))
    assert_equal(op(on_gpu(cupy, images)), od.ops.image.gray(images))


def test_cuda_torch_function_equals_its_cpu_twin(torch, cupy, images):
    op = od.python_op(lambda x: torch.cumsum(x, 1).permute(2, 0, 1), arrays="torch")
    assert_equal(op(on_gpu(cupy, images)), op(images))
    assert op(torch.tensor(images[0], device="cuda")).is_cuda


def test_cuda_numpy_function_runs_by_fallback(torch, cuda):
    op = od.python_op(lambda x: np.sort(x)[::-1], devices=["cpu"])
    with torch.cuda.stream(torch.cuda.Stream()):
        with pytest.warns(od.OpdockWarning):
            y = op(torch.tensor([1, 3, 2], device="cuda"))
        assert (y.is_cuda, y.tolist()) == (True, [3, 2, 1])


def test_cuda_a_fresh_result_is_not_copied_and_a_kept_input_lasts(cupy):
    kept = []

    def keep(x):
        y = x + 1
        kept.append((x, y.data.ptr))
        return y

    with cupy.cuda.Stream():
        x = cupy.arange(1000)
        assert od.python_op(keep)(x).data.ptr == kept[0][1]
        del x
        litter = [cupy.full(1000, 7) for _ in range(8)]
    assert kept[0][0].tolist() == list(range(1000))
    assert litter[0][0] == 7
    kept.clear()
    od.trim("cuda")


def test_cuda_a_buffer_that_a_function_reuses_is_copied(cupy, torch):
    buffer, other = cupy.zeros(2), torch.zeros(2, dtype=torch.float64, device="cuda")
    for out in (lambda: buffer, lambda: buffer[:], lambda: cupy.from_dlpack(other)):
        ys = od.python_op(lambda x, *, out_=out: cupy.add(x, 0, out=out_()))(
            [cupy.ones(2), cupy.zeros(2)]
        )
        assert [y.tolist() for y in ys] == [[1, 1], [0, 0]]


def late_sum(op, delay):
    """Runs `op` on an input that is written late, on a stream of the call's own."""
    stream = od.Stream("cuda")
    x, five = (od.from_dlpack(np.full(1000, value), device="cuda") for value in (0, 5))
    op(od.ops.core.add(x, x), stream=stream).numpy()
    delay(stream)
    od.ops.core.add(five, five, out=x, stream=stream)
    return set(op(x, stream=stream).numpy().tolist())


@pytest.mark.parametrize("arrays", ["cupy", "torch"])
def test_cuda_a_function_is_ordered_on_the_calls_stream(arrays, torch, delay):
    assert late_sum(od.python_op(lambda x: x + 1, arrays=arrays), delay) == {11}


def test_cuda_the_test_of_order_fails_when_the_ordering_is_removed(cupy, delay, monkeypatch):
    def unordered(self, tensor):
        return cupy.from_dlpack(Unordered(tensor))

    class Unordered:
        def __init__(self, tensor):
            self.__dlpack_device__ = tensor.__dlpack_device__
            self.__dlpack__ = lambda **keywords: tensor.__dlpack__(**keywords | {"stream": -1})

    monkeypatch.setattr(_frameworks.CuPy, "using", lambda *_: contextlib.nullcontext())
    monkeypatch.setattr(_frameworks.CuPy, "wrap", unordered)
    assert late_sum(od.python_op(lambda x: x + 1), delay) == {1}


def test_cuda_dlpack_objects_are_ordered_for_any_library(cupy, torch, delay):
    op = od.python_op(lambda x: torch.from_dlpack(cupy.from_dlpack(x) + 1) * 2, arrays="dlpack")
    assert late_sum(op, delay) == {22}


@pytest.mark.parametrize("synchronize", [False, True])
def test_cuda_the_host_waits_only_when_asked(cupy, delay, synchronize):
    was_idle, delayed = [], cupy.cuda.Event()

    def look(x):
        was_idle.append(delayed.done)
        return x + 1

    op, x = od.python_op(look, synchronize=synchronize), cupy.arange(3)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        op(x)
        delay(stream.ptr)
        delayed.record(stream)
        y = op(x)
        assert (was_idle[-1], delayed.done, y.tolist()) == (synchronize, synchronize, [1, 2, 3])


def test_cuda_two_threads_each_see_their_own_stream(cupy, torch):
    both_inside, seen = threading.Barrier(2), {}

    def look(x):
        both_inside.wait(30)
        current = cupy.cuda.get_current_stream().ptr, torch.cuda.current_stream().cuda_stream
        seen[threading.current_thread()] = {od.current_stream(), *current}
        both_inside.wait(30)
        return x

    op, x = od.python_op(look), torch.zeros(1, device="cuda")
    streams = [od.Stream("cuda") for _ in range(2)]
    threads = [threading.Thread(target=op, args=(x,), kwargs={"stream": s}) for s in streams]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert [seen[thread] for thread in threads] == [{stream} for stream in streams]


def test_cuda_streams_are_restored_after_an_exception(cupy, torch):
    op = od.python_op(lambda x: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        op(torch.zeros(1, device="cuda"), stream=od.Stream("cuda"))
    assert (cupy.cuda.get_current_stream().ptr, torch.cuda.current_stream().cuda_stream) == (0, 0)
    with pytest.raises(ValueError, match="made output 'y' on cpu; expected cuda:0"):
        od.python_op(lambda x: x.get())(cupy.zeros(1))


def test_cuda_many_calls_leak_nothing(cupy):
    op, x = od.python_op(lambda x: x + 1), cupy.zeros(1000)
    pool = cupy.get_default_memory_pool()
    od.trim("cuda")
    before = pool.used_bytes(), od.pool_stats("cuda").used_bytes
    with cupy.cuda.Stream():
        for _ in range(20_000):
            op(x), od.ops.core.add(x, x), op(x[::2])
    assert pool.used_bytes() < before[0] + (16 << 20)
    od.trim("cuda")
    assert (pool.used_bytes(), od.pool_stats("cuda").used_bytes) == before
