"""Native operators on the CUDA arrays of PyTorch, CuPy and JAX.

A test of order first runs its kernels once: loading a kernel waits for the device, and would hide
a missing wait.
"""

import gc
import sys
import types

import numpy as np
import pytest

import opdock as od

add = od.op("core.add")


@pytest.fixture
def jax_gpu(jax, cuda):
    return jax.devices("cuda")[0]


def test_cuda_results_have_the_type_of_the_first_input(torch, cupy, jax, jax_gpu):
    x = np.float32([1, 2])
    kinds = {
        torch.Tensor: torch.tensor(x, device="cuda"),
        cupy.ndarray: cupy.asarray(x),
        jax.Array: jax.device_put(x, jax_gpu),
        od.Tensor: od.from_dlpack(x, device="cuda"),
    }
    for kind, first in kinds.items():
        for second in [*kinds.values()]:
            for y in (add(first, second), *add([first, first], second)):
                assert isinstance(y, kind)
                assert (od.from_dlpack(y).device, od.from_dlpack(y).numpy().tolist()) == (
                    "cuda:0",
                    [2, 4],
                )
        assert od.from_dlpack(add(first, 1)).numpy().tolist() == [2, 3]


def test_cuda_device_moves_a_call_and_keeps_the_type_where_it_can(torch, cupy):
    copy = od.op("core.copy")
    assert copy(torch.arange(2), device="cuda").is_cuda
    assert not copy(torch.arange(2, device="cuda"), device="cpu").is_cuda
    assert type(copy(np.arange(2), device=cupy.cuda.Device())) is od.Tensor
    assert copy(cupy.arange(2), device="cpu").numpy().tolist() == [0, 1]
    assert copy(torch.arange(2).pin_memory()).tolist() == [0, 1]


def test_cuda_memory_is_shared_with_any_strides(torch, cupy):
    for x in (
        cupy.arange(12, dtype="i4").reshape(3, 4)[::-1, ::-2],
        cupy.zeros((0, 2)),
        cupy.array(3),
    ):
        assert od.ops.core.copy(x).tolist() == x.tolist()
    x = cupy.arange(4)
    tensor = od.from_dlpack(x)
    assert cupy.from_dlpack(tensor).data.ptr == torch.from_dlpack(tensor).data_ptr() == x.data.ptr
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        assert add(cupy.arange(2), x[:2]).tolist() == [0, 2]


def test_cuda_results_of_one_shape_are_views_of_one_array(torch, cupy, rng):
    xs = [rng.integers(0, 256, (5 + n, 9, 3), np.uint8) for n in range(4)]
    expected = od.ops.image.resize(xs, size=(3, 5))
    for upload in (cupy.asarray, lambda x: torch.tensor(x, device="cuda")):
        given = [upload(x) for x in xs]
        ys = od.ops.image.resize(given, size=(3, 5))
        assert [type(y) for y in ys] == [type(x) for x in given]
        assert [y.tolist() for y in ys] == [y.tolist() for y in expected]
        assert np.diff([torch.from_dlpack(y).data_ptr() for y in ys]).tolist() == [45] * 3
        assert [y.tolist() for y in od.ops.core.copy(given)] == [x.tolist() for x in xs]
        assert [y.tolist() for y in add([x[0, 0, 0] for x in given], 0)] == [x[0, 0, 0] for x in xs]
        assert [y.shape for y in od.ops.core.copy([x[:0] for x in given])] == [(0, 9, 3)] * 4
        on_host = od.ops.image.resize(given, size=(3, 5), device="cpu")
        assert {od.from_dlpack(y).device for y in on_host} == {"cpu"}
        with pytest.raises(ValueError, match=r"sample 1: input 'x' is 0x9"):
            od.ops.image.resize([given[0], given[1][:0]], size=(3, 5))


def test_cuda_decoding_a_batch_gives_torch_tensors(torch, cuda, rocket):
    data = torch.frombuffer(bytearray(rocket.read_bytes()), dtype=torch.uint8)
    with od.fallback("error"), torch.cuda.stream(torch.cuda.Stream()):
        images = od.ops.codec.decode([data] * 8, device="cuda")
        assert all(torch.equal(image.cpu(), od.ops.codec.decode(data)) for image in images)


def test_cuda_work_goes_on_torchs_current_stream(torch, delay):
    x, stream = torch.zeros(1000, device="cuda"), torch.cuda.Stream()
    for value in (1, 2):
        with torch.cuda.stream(stream):
            delay(stream.cuda_stream)
            y = add(x.fill_(value), x) + 1
            delay(stream.cuda_stream)
            add.prepare()(y, x.zero_(), out=y)
            assert value == 1 or not stream.query()
            assert y.tolist() == [2 * value + 1] * 1000


def test_cuda_work_goes_on_cupys_current_stream(cupy, delay):
    x = cupy.zeros(1000)
    for value in (1, 2):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            delay(stream.ptr)
            x.fill(value)
            y = add(x, x) + 1
            assert value == 1 or not stream.done
            assert y.tolist() == [2 * value + 1] * 1000


def test_cuda_two_libraries_on_two_streams_are_ordered_both_ways(torch, cupy, delay):
    a, b, y = torch.zeros(9, device="cuda"), cupy.zeros(9, "f4"), cupy.zeros(9, "f4")
    for value in (1, 2):
        with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True) as theirs:
            delay(theirs.ptr)
            b.fill(value)
            for _ in range(2 * (value - 1)):
                delay(torch.cuda.current_stream().cuda_stream)
            assert add(a, b, out=y).tolist() == [value] * 9
            theirs.synchronize()
            delay(theirs.ptr)
            b.fill(value + 5)
            assert add(a, b).tolist() == [value + 5] * 9


def test_cuda_an_input_is_held_for_a_stream_that_is_not_its_own(torch, delay):
    for stream in (torch.cuda.Stream(), od.Stream("cuda"), torch.cuda.Stream()):
        x = torch.full((1 << 16,), 1.0, device="cuda")
        delay(getattr(stream, "cuda_stream", stream))
        y = add(x, x, stream=stream)
        del x
        litter = [torch.full((1 << 16,), 9.0, device="cuda") for _ in range(4)]
        stream.synchronize()
        assert (y.unique().tolist(), litter[0][0].item()) == ([2], 9)


def test_cuda_a_slow_consumer_reads_only_its_own_batch(cupy, delay):
    producer, consumer, seen = od.Stream("cuda"), cupy.cuda.Stream(non_blocking=True), []
    sources = [od.from_dlpack(np.full(1000, batch)).to("cuda") for batch in range(20)]
    with consumer:
        cupy.from_dlpack(od.ops.core.copy(sources[0])).copy()
        delay(consumer.ptr)
        for source in sources:
            seen.append(cupy.from_dlpack(od.ops.core.copy(source, stream=producer)).copy())
        assert [set(batch.tolist()) for batch in seen] == [{batch} for batch in range(20)]


def test_cuda_a_consumers_stream_may_be_destroyed_before_its_array(cupy):
    with cupy.cuda.Stream(non_blocking=True):
        kept = [cupy.from_dlpack(od.from_dlpack(np.arange(3), device="cuda")) for _ in range(3)]
    gc.collect()
    cupy.cuda.Device().synchronize()
    assert kept[0].tolist() == [0, 1, 2]
    before = od.pool_stats("cuda").used_bytes
    del kept
    assert od.pool_stats("cuda").used_bytes < before


def test_cuda_jax_is_ordered_though_it_has_no_current_stream(jax, jax_gpu, delay):
    stream = od.Stream("cuda")
    x = jax.device_put(np.ones((2048, 2048), np.float32), jax_gpu)
    for _ in range(2):
        delay(stream)
        y = add(x @ x @ x, 1.0, stream=stream)
        assert np.unique(y - 1).tolist() == [2048**2]


def test_cuda_tensorflow_is_asked_for_no_stream(torch, cuda, monkeypatch):
    """A stand-in, which waits for the device and refuses a stream as TensorFlow's tensors do."""
    x = torch.ones(2, device="cuda")

    def export(_, *, stream=None, **keywords):
        assert stream is None
        torch.cuda.synchronize()
        return x.__dlpack__(**keywords)

    members = {"__dlpack__": export, "__dlpack_device__": lambda _: (2, 0)}
    given = type("EagerTensor", (), members | {"__module__": "tensorflow.python"})()
    monkeypatch.setitem(sys.modules, "tensorflow", types.ModuleType("tensorflow"))
    y = add(given, given)
    assert (type(y), y.device, y.numpy().tolist()) == (od.Tensor, "cuda:0", [2, 2])


def test_cuda_torch_captures_calls_into_a_graph(torch, cuda):
    x = torch.zeros((8, 80, 3), dtype=torch.uint8, device="cuda")
    dense = torch.zeros((2, 8, 80, 3), dtype=torch.uint8, device="cuda")

    def work():
        gray, _ = od.ops.image.gray([x, x[:4]])
        od.ops.image.sobel([x, x], out=dense)
        return od.ops.image.resize(od.ops.image.sobel(gray), size=(5, 33)) + 1

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = work()
    for _ in range(2):
        host = torch.randint(0, 64, x.shape, dtype=torch.uint8)
        x.copy_(host)
        graph.replay()
        edges = od.ops.image.sobel(od.ops.image.gray(host))
        assert torch.equal(y.cpu(), od.ops.image.resize(edges, size=(5, 33)) + 1)
        assert torch.equal(dense[1].cpu(), od.ops.image.sobel(host))


def test_cuda_cupy_captures_calls_into_a_graph(cupy):
    x = cupy.zeros(4)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        add(x, x)
        stream.begin_capture()
        y = add(x, x)
        graph = stream.end_capture()
        x.fill(3)
        graph.launch()
        assert y.tolist() == [6] * 4


def test_cuda_what_cannot_be_captured_is_refused_and_the_capture_goes_on(torch, kit, cuda):
    x = torch.ones(4, dtype=torch.int32, device="cuda")
    function, exported = (
        od.python_op(abs, arrays="torch"),
        od.from_dlpack(np.arange(3), device="cuda"),
    )
    with torch.cuda.stream(torch.cuda.Stream()):
        dropped = torch.from_dlpack(exported)
    add(x, x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        del dropped
        for op in (kit.cpu_twice, function):
            with pytest.raises(od.UnsupportedError, match="captured into a graph"):
                op(x)
        y = add(x, x)
    graph.replay()
    assert y.tolist() == [2] * 4


def test_cuda_torchs_own_error_for_memory_is_raised(torch, cuda):
    huge = torch.zeros(1, device="cuda").expand(1 << 40)
    with pytest.raises(torch.OutOfMemoryError):
        od.ops.core.copy(huge)


def test_cuda_in_a_child_of_a_process_that_used_it_is_explained(python, torch, cuda):
    code = """
        import os, warnings, torch
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.zeros(1, device="cuda")
        if os.fork() == 0:
            try:
                od.empty(1, device="cuda")
            except od.DeviceError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    assert "after a fork" in python(code)


def test_cuda_exit_is_quiet_with_work_and_arrays_left(python, cupy, torch):
    code = """
        import cupy, torch
        op = od.python_op(lambda x: x + 1)
        with cupy.cuda.Stream():
            kept = [op(cupy.arange(9)), op(torch.arange(9, device="cuda"))]
            kept.append(od.from_dlpack(cupy.arange(3)))
        print("done")
    """
    assert python(code) == "done"
