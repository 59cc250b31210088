"""How a loader is timed."""

import time

import opdock as od
from loader_peers import BATCH, Epoch, Files
from report import Median, Row


def batch_ms(epoch: Epoch) -> float:
    """Over whole epochs, with their start and end. The first warms up. A slow peer runs fewer."""
    times: list[float] = []
    deadline = time.perf_counter() + 15
    while len(times) < 2 or (len(times) < 1 + 5 and time.perf_counter() < deadline):
        start = time.perf_counter()
        batches = epoch()
        times.append((time.perf_counter() - start) * 1e3 / batches)
    return Median(times[1:])


def epoch_of(files: Files, device: str) -> Files:
    """Enough for about half a second, or for three batches on each of a peer's workers."""
    count = BATCH * (3 * od.num_threads() if device == "cpu" else 200)
    return (files * (count // len(files) + 1))[:count]


def reaches(row: Row, rate: int) -> Row:
    return row.judge(row.result, f"{rate:,}", BATCH / row.ours * 1e3 >= rate)
