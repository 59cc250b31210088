"""Times the Vulkan kernels, beside the CUDA ones where the same card has both."""

import functools
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import opdock as od
from references import MEAN, STD, Array
from report import Median, Row, keeps_rate

Inputs = Callable[..., Array | list[Array]]


def pixels(channels: int, dtype: type = np.uint8) -> Inputs:
    def make(*size: int) -> Array:
        shape = (*size, channels) if channels else size
        return np.random.default_rng(0).integers(0, 256, shape, np.uint8).astype(dtype, copy=False)

    return make


def ragged(count: int, *_: int) -> list[Array]:
    draw = random.Random(0).randint
    return [np.asarray(pixels(3)(draw(300, 450), draw(400, 600))) for _ in range(count)]


RGB = pixels(3)
BATCH = ((64, 1080, 1920), (61, 1079, 1917))
HALVES = {"mean": MEAN, "std": STD, "dtype": "float16"}
# The name, the operator, its attributes, its input, and the usual and the awkward size.
Workload = tuple[str, str, dict[str, Any], Inputs, tuple[tuple[int, ...], ...]]
WORKLOADS: list[Workload] = [
    ("gray", "image.gray", {}, RGB, BATCH),
    ("cast to float16", "core.cast", {"dtype": "float16"}, RGB, BATCH),
    ("copy, HWC to CHW", "core.transpose", {"axes": (0, 3, 1, 2)}, RGB, BATCH),
    (
        "copy, transposed float32",
        "core.transpose",
        {},
        pixels(0, np.float32),
        ((8192, 8192), (8191, 8189)),
    ),
    ("Sobel magnitude", "image.sobel", {}, pixels(1), BATCH),
    ("normalize to float16 CHW", "image.normalize", HALVES, RGB, BATCH),
    ("Gaussian blur 5x5", "image.gaussian_blur", {}, RGB, BATCH),
    ("resize to 360x640", "image.resize", {"size": (360, 640)}, RGB, BATCH),
    (
        "resize_normalize, ragged",
        "image.resize_normalize",
        HALVES,
        ragged,
        ((256, 224, 224), (251, 223, 221)),
    ),
    ("normalize to float32 CHW", "image.normalize", {"mean": MEAN, "std": STD}, RGB, BATCH),
    ("Gaussian blur 9x9", "image.gaussian_blur", {"size": 9}, RGB, BATCH),
    ("Gaussian blur 23x23", "image.gaussian_blur", {"size": 23}, RGB, BATCH),
    (
        "resize to 224x224, bicubic",
        "image.resize",
        {"size": (224, 224), "filter": "bicubic"},
        RGB,
        BATCH,
    ),
    ("resize to 1440x2560", "image.resize", {"size": (1440, 2560)}, RGB, BATCH),
    ("threshold", "image.threshold", {"value": 127}, RGB, BATCH),
    ("flip", "image.flip", {}, RGB, BATCH),
    ("Sobel magnitude, RGB", "image.sobel", {}, RGB, BATCH),
    ("Sobel magnitude, float32", "image.sobel", {}, pixels(1, np.float32), BATCH),
    ("copy, transposed gray", "core.transpose", {"axes": (0, 2, 1)}, pixels(0), BATCH),
]


def median_ms(call: Callable[[], object], stream: od.Stream, calls: int, rounds: int) -> float:
    """By the clock, from the first of some calls on an idle device until the last one's result."""
    times = []
    for _ in range(rounds):
        stream.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        stream.synchronize()
        times.append((time.perf_counter() - start) / calls)
    return Median(times, 1e3)


def time_on(device: str, op: od.Prepared, x: Array | list[Array], expected: Array) -> float:
    stream = od.Stream(device)
    samples = [od.from_dlpack(one).to(device) for one in (x if isinstance(x, list) else [x])]
    y = od.empty(expected.shape, expected.dtype, device)
    run = functools.partial(
        op, samples if isinstance(x, list) else samples[0], out=y, stream=stream
    )
    with od.fallback("error"):
        run()
    found = y.numpy()
    is_rounded = found.dtype == np.float32 and op.op.name == "image.sobel"
    if not (
        np.allclose(found, expected, 1e-5, 1e-5) if is_rounded else np.array_equal(found, expected)
    ):
        raise RuntimeError(f"{op.op.name} on {device}: the result differs from the CPU's")
    # The host has work for each sample of a ragged batch, and that counts.
    return median_ms(run, stream, *((1, 201) if isinstance(x, list) else (20, 15)))


def rows(device: od.DeviceInfo, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """Each workload at its usual size and at an awkward one."""
    cuda = [d for d in od.describe_devices() if d.name.startswith("cuda:")]
    twin = next((d.name for d in cuda if d.description.startswith(device.description)), None)

    def measure(label: str, workload: Workload, size: tuple[int, ...]) -> tuple[Row, int]:
        _, name, attributes, make, _ = workload
        x = make(*size)
        op = od.op(name).prepare(**attributes, **({"size": size[1:]} if make is ragged else {}))
        expected = np.asarray(op(x))
        row = Row(f"Vulkan, {device.description}", label, time_on(device.name, op, x, expected))
        if twin:
            row.peers["CUDA"] = time_on(twin, op, x, expected)
        return row, sum(one.nbytes for one in x)

    usual_rows = []
    for workload in WORKLOADS:
        name, *_, (size, odd) = workload
        if not wanted(name):
            continue
        usual, usual_bytes = measure(f"{name}, {'x'.join(map(str, size))}", workload, size)
        if twin:
            share = usual.peers["CUDA"] / usual.ours
            usual_rows.append((share, usual.judge(f"{share:.0%} of CUDA", "60%", share >= 0.6)))
        yield usual
        awkward, odd_bytes = measure(f"  {'x'.join(map(str, odd))}", workload, odd)
        yield keeps_rate(awkward, usual, odd_bytes / usual_bytes)
    if usual_rows:
        share, middle = sorted(usual_rows, key=lambda pair: pair[0])[(len(usual_rows) - 1) // 2]
        yield Row(middle.section, "The median row", middle.ours, peers=middle.peers).judge(
            middle.result, "85%", share >= 0.85
        )
