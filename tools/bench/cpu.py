"""Times the CPU kernels beside their peers."""

import functools
import time
from collections.abc import Callable, Iterator

import cv2
import numpy as np

import opdock as od
from cpu_cases import WORKLOADS, Case
from report import Median, Row, keeps_rate


def median_ms(call: Callable[[], object]) -> float:
    """Over 0.3 seconds, and at least 11 calls, after a warm-up."""
    call()
    times: list[float] = []
    while len(times) < 11 or sum(times) < 0.3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return Median(times, 1e3)


def measure(name: str, case: Case, threads: int, with_peers: bool) -> Row:
    y = np.zeros_like(case.expected)
    run = functools.partial(case.op, case.x, out=y)
    od.set_num_threads(threads)
    try:
        run()
        if not np.array_equal(y, case.expected):
            raise RuntimeError(f"{name}: the result is wrong")
        peers = {peer: median_ms(call) for peer, call in case.peers.items() if with_peers}
        return Row("CPU, one thread", name, median_ms(run), peers=peers)
    finally:
        od.set_num_threads(0)  # the later sections use every core


def rows(with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """Each workload; those with a target also at an awkward size, and on two threads."""
    cv2.setNumThreads(1)
    for name, make, (size, odd), target in WORKLOADS:
        if not wanted(name):
            continue
        case = make(*size)
        usual = measure(f"{name}, {size[0]}x{size[1]}", case, 1, with_peers)
        if usual.peers:
            speed = min(usual.peers.values()) / usual.ours
            usual.result = f"{speed:.1f}x as fast"
            if target:
                usual.judge(usual.result, f"{target}x", speed >= target)
        yield usual
        if not target:
            continue
        awkward = measure(f"  {odd[0]}x{odd[1]}", make(*odd), 1, with_peers)
        yield keeps_rate(awkward, usual, odd[0] * odd[1] / (size[0] * size[1]))
        both = measure("  two threads", case, 2, False)
        gain = usual.ours / both.ours
        yield both.judge(f"{gain:.2f}x one thread", "1.7x", gain >= 1.7)
