"""Time and memory at ten times the usual batch, image and graph, each in a process of its own."""

import ctypes
import multiprocessing
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import opdock as od
from report import Median, Row

Job = Callable[[], Any]


def noise(*shape: int) -> Any:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def batch(scale: int) -> Job:
    files = [od.ops.codec.encode(noise(96, 128, 3), format="jpeg")] * (256 * scale)

    def train(data: od.GraphValue) -> Any:
        image = od.ops.codec.decode(data)
        box = od.ops.random.crop_box(image)
        return od.ops.image.resize_normalize(image, box, size=(112, 112), mean=0, std=1)

    graph = od.trace(train)
    return lambda: graph(files, seed=0)


def image(scale: int) -> Job:
    side = round(2048 * scale**0.5)
    pixels = noise(side, side, 3)

    def edit() -> Any:
        blurred = od.ops.image.gaussian_blur(pixels)
        edges = od.ops.image.sobel(od.ops.image.resize(blurred, shorter=side * 3 // 4))
        return od.ops.codec.decode(od.ops.codec.encode(edges, format="jpeg"))

    return edit


def graph(scale: int) -> Job:
    def chain(x: od.GraphValue) -> od.GraphValue:
        total = x
        for _ in range(1000 * scale):
            total = total + x
        return total

    def round_trip() -> None:
        if od.Graph.from_json(od.trace(chain).to_json())(np.ones(1))[0] != 1000 * scale + 1:
            raise RuntimeError("the graph's result is wrong")

    return round_trip


WORKLOADS = {
    "A batch of 2,560 files through the training graph": batch,
    "42 million pixels through blur, resize, Sobel and JPEG": image,
    "10,000 nodes traced, saved, opened and run": graph,
}


def kilobytes(figure: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(figure))


def measure(workload: str, scale: int) -> tuple[float, int]:
    """The median in milliseconds, and how far the first run's memory peaks above its start."""
    od.set_num_threads(1)
    od.ops.core.copy(np.ones(1))
    job = WORKLOADS[workload](scale)
    # Memory that was freed but is still resident would hide the smaller job's.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = kilobytes("VmRSS")
    job()
    memory = kilobytes("VmHWM") - before
    times = []
    for _ in range(5):
        start = time.perf_counter()
        job()
        times.append((time.perf_counter() - start) * 1e3)
    return Median(times), memory


def rows() -> Iterator[Row]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for workload in WORKLOADS:
            usual, large = (pool.apply(measure, (workload, scale)) for scale in (1, 10))
            slower, larger = large[0] / usual[0], large[1] / usual[1]
            row = Row("Ten times the size", workload, large[0], "ms", {"a tenth": usual[0]})
            result = f"{slower:.1f}x the time, {larger:.1f}x the memory"
            yield row.judge(result, "15x", max(slower, larger) <= 15)
