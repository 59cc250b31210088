"""How a loader is timed."""

import time

import opdock as od
from loader_peers import BATCH, Epoch, Files
from report import Median, Row


def batch_ms_in_turns(*epochs: Epoch, rounds: int, seconds: float) -> list[float]:
    """Over whole epochs, with their start and end. The first warms up. A slow peer runs fewer.

    Rivals take turns, since a machine's speed drifts.
    """
    times: list[list[float]] = [[] for _ in epochs]
    deadline = time.perf_counter() + seconds
    while len(times[0]) < 2 or (len(times[0]) < 1 + rounds and time.perf_counter() < deadline):
        for own, epoch in zip(times, epochs, strict=True):
            start = time.perf_counter()
            batches = epoch()
            own.append((time.perf_counter() - start) * 1e3 / batches)
    return [Median(own[1:]) for own in times]


def batch_ms(epoch: Epoch) -> float:
    return batch_ms_in_turns(epoch, rounds=5, seconds=15)[0]


def epoch_of(files: Files, device: str) -> Files:
    """Enough for about half a second, or for three batches on each of a peer's workers."""
    count = BATCH * (3 * od.num_threads() if device == "cpu" else 200)
    return (files * (count // len(files) + 1))[:count]


def reaches(row: Row, rate: int) -> Row:
    return row.judge(row.result, f"{rate:,}", BATCH / row.ours * 1e3 >= rate)
