"""The operators of examples/kit, built as a user would, beside opdock's own on the same engines."""

import functools
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import cpu
import opdock as od
import vulkan
from references import Array
from report import Row

SLOPE = 93 / 256  # about 20 degrees
Operator = tuple[str, dict[str, Any]]


def shear(kind: str) -> tuple[Operator, Operator]:
    return (
        ("effects.shear", {"slope": SLOPE, "filter": kind}),
        ("image.warp", {"matrix": (1, SLOPE, -SLOPE / 2, 0, 1, 0), "filter": kind}),
    )


# All but the stencils give the same bytes.
PAIRS: dict[str, tuple[Operator, Operator]] = {
    "negative": (("effects.negative", {}), ("image.invert", {})),
    "dilate": (("effects.dilate", {}), ("image.sharpness", {"factor": 1.3})),
    **{f"shear, {kind}": shear(kind) for kind in ("nearest", "bilinear", "bicubic")},
}


def build_plugin(folder: Path) -> Path:
    source = Path(__file__).parents[2] / "examples/kit"
    package = subprocess.check_output(["opdock", "config", "--cmake-dir"], text=True).strip()
    for arguments in (
        ["-S", str(source), "-B", str(folder), f"-Dopdock_DIR={package}"],
        ["--build", str(folder), "--parallel", str(len(os.sched_getaffinity(0)))],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    return folder / "effects.so"


def timed(operator: Operator, x: Array, device: str) -> tuple[float, Array]:
    """The time, and the result for the last image."""
    op = od.op(operator[0]).prepare(**operator[1])
    expected = np.asarray(op(x[-1]))
    given, made = od.from_dlpack(x).to(device), od.empty(x.shape, "uint8", device)
    run = functools.partial(op, given, out=made)
    with od.fallback("error"):
        if not np.array_equal(run().numpy()[-1], expected):
            raise RuntimeError(f"{operator[0]} on {device}: the result differs from the CPU's")
    if device == "cpu":
        return cpu.median_ms(run), expected
    stream = od.Stream(device)
    return vulkan.median_ms(functools.partial(run, stream=stream), stream, 20, 7), expected


def rows(build: Path, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """One image on one thread of the CPU, and 64 on a GPU."""
    od.load(build_plugin(build / "effects"))
    od.set_num_threads(1)
    for device in ("cpu", "cuda", "vulkan"):
        try:
            od.empty(0, device=device)
        except od.Error as error:
            print(f"Skipped the kit's rows on {device}: {error}\n")
            continue
        shape = (1 if device == "cpu" else 64, 1080, 1920, 3)
        x = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        for name in filter(wanted, PAIRS):
            outside, own = PAIRS[name]
            (time, y), (own_time, own_y) = timed(outside, x, device), timed(own, x, device)
            if name != "dilate" and not np.array_equal(y, own_y):
                raise RuntimeError(f"{name}: the result is not that of {own[0]}")
            row = Row("A user's operators on the kit", f"{name}, {device}", time)
            row.peers[own[0]] = own_time
            yield row.judge(f"{own_time / time:.0%} of the rate", "90%", own_time >= 0.9 * time)
    od.set_num_threads(0)
