"""The RMSNorm of examples/rmsnorm on CUDA, beside PyTorch's own."""

from collections.abc import Callable, Iterator
from pathlib import Path

import opdock as od
from report import Median, Row

SHAPES = [(16384, 4096), (4096, 8192), (65536, 768), (262144, 128), (8192, 4099)]


def graph_ms(call: Callable[[], object]) -> float:
    """As a CUDA graph of 20 calls, so that the host's time does not count."""
    import torch

    graph, times = torch.cuda.CUDAGraph(), []
    call()
    with torch.cuda.graph(graph):
        for _ in range(20):
            call()
    for _ in range(7):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 20)
    return Median(times)


def measure(rows: int, width: int, name: str) -> Row:
    import torch

    ours, theirs = od.torch.op("norms.rms_norm"), torch.nn.functional.rms_norm
    x = torch.randn(rows, width, dtype=getattr(torch, name), device="cuda")
    weight = torch.randn_like(x[0])
    torch.testing.assert_close(ours(x, weight), theirs(x, (width,), weight, 1e-6))
    row = Row("RMSNorm", f"{rows}x{width} {name}", graph_ms(lambda: ours(x, weight)))
    row.peers = {"PyTorch": graph_ms(lambda: theirs(x, (width,), weight, 1e-6))}
    factor = row.peers["PyTorch"] / row.ours
    return row.judge(f"{factor:.2f}x", "1x", factor >= 1)


def rows(build: Path) -> Iterator[Row]:
    od.load(build / "examples/norms.so")
    for name in ("bfloat16", "float32"):
        yield from (measure(*shape, name) for shape in SHAPES)
