"""Graphs and loaders with the frameworks' CUDA arrays and streams."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock as od


def filled(count):
    """Batch i is filled with i."""
    return lambda: (np.full(1 << 20, at // 2, np.float32) for at in range(2 * count))


@pytest.mark.parametrize("arrays", ["torch", "cupy", "jax"])
def test_batches_are_the_frameworks_arrays(request, cuda, photos, augment, arrays):
    request.getfixturevalue(arrays)
    folder = od.ImageFolder(photos)
    expected = od.Loader(folder, augment, 9, arrays="numpy")
    loader = od.Loader(folder, augment, 9, device=cuda, arrays=arrays)
    for batch, right in zip(loader, expected, strict=True):
        for got, one in zip(batch, right, strict=True):
            assert type(got).__module__.startswith(arrays)
            assert od.from_dlpack(got).device == "cuda:0"
            assert_array_equal(got.tolist(), one)


def test_a_slow_torch_stream_reads_only_its_own_batch(cuda, torch, delay):
    loader = od.Loader(filled(12), od.trace(lambda x: x + 0), 2, device=cuda, arrays="torch")
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        torch.ones(2, 2, device=cuda).aminmax()
        delay(stream.cuda_stream)
        seen = [batch.aminmax() for batch in loader]
        assert [(int(low), int(high)) for low, high in seen] == [(at, at) for at in range(12)]


def test_a_slow_cupy_stream_reads_only_its_own_batch(cuda, cupy, delay):
    loader = od.Loader(filled(12), od.trace(lambda x: x + 0), 2, device=cuda, arrays="cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        delay(stream.ptr)
        seen = [batch.copy() for batch in loader]
        assert [np.unique(one.get()).tolist() for one in seen] == [[at] for at in range(12)]


def test_a_gpu_callback_and_gpu_samples_in_a_loader(cuda, cupy, delay):
    def late(x):
        delay(od.current_stream())
        return x * 2

    def samples():
        with cupy.cuda.Stream(non_blocking=True) as stream:
            for at in range(4):
                sample = cupy.zeros(9)
                delay(stream.ptr)
                sample += at
                yield sample

    loader = od.Loader(samples, od.trace(od.python_op(late)), 2, arrays="cupy")
    assert [batch[:, -1].tolist() for batch in loader] == [[0, 2], [4, 6]]


def test_a_graph_runs_on_the_current_stream_and_refuses_capture(cuda, torch, delay):
    graph = od.trace(lambda x: x * x + 1)
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x = torch.zeros(1 << 20, device=cuda)
        delay(stream.cuda_stream)
        x += 3
        assert graph(x).unique().tolist() == [10]
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        x += 1
        with pytest.raises(od.UnsupportedError, match="capture"):
            graph(x)
