"""How a loader is timed."""

import time

import opdock as od
from loader_peers import BATCH, Epoch, Files
from report import Median, Row


def _epoch_ms(epoch: Epoch) -> float:
    start = time.perf_counter()
    batches = epoch()
    return (time.perf_counter() - start) * 1e3 / batches


def batch_ms(epoch: Epoch) -> float:
    """Over whole epochs, with their start and end. The first warms up. A slow peer runs fewer."""
    times: list[float] = []
    deadline = time.perf_counter() + 15
    while len(times) < 2 or (len(times) < 1 + 5 and time.perf_counter() < deadline):
        times.append(_epoch_ms(epoch))
    return Median(times[1:])


def batch_ms_in_turns(*epochs: Epoch) -> list[float]:
    """The same for rivals, which take turns since a machine's speed drifts."""
    times: list[list[float]] = [[] for _ in epochs]
    deadline = time.perf_counter() + 20
    while len(times[0]) < 2 or (len(times[0]) < 1 + 9 and time.perf_counter() < deadline):
        for own, epoch in zip(times, epochs, strict=True):
            own.append(_epoch_ms(epoch))
    return [Median(own[1:]) for own in times]


def epoch_of(files: Files, device: str) -> Files:
    """Enough for about half a second, or for three batches on each of a peer's workers."""
    count = BATCH * (3 * od.num_threads() if device == "cpu" else 200)
    return (files * (count // len(files) + 1))[:count]


def reaches(row: Row, rate: int) -> Row:
    return row.judge(row.result, f"{rate:,}", BATCH / row.ours * 1e3 >= rate)
