"""The cost of one call from C, which the bench-calls program measures."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from report import Row

SECTION = "Calls from C"


def rows(folder: Path) -> Iterator[Row]:
    """On lent tensors, which are checked in full on every call, and on opdock's own."""
    times = json.loads(subprocess.check_output([folder / "bench-calls", folder / "bench.so"]))
    for kind in ("lent", "owned"):
        empty = times[f"empty_{kind}"]
        yield Row(SECTION, f"empty operator, three {kind} tensors", empty, "ns").judge(
            "", "50 ns", empty <= 50
        )
    yield Row(SECTION, "core.add of 8 floats on the CPU", times["cpu_add_lent"], "ns")
    for kind in ("lent", "owned") if "cuda_bare_launch" in times else ():
        ours, bare = times[f"cuda_add_{kind}"] / 1e3, times["cuda_bare_launch"] / 1e3
        peers = {"a bare launch": bare}
        if kind == "owned":
            peers["with an event"] = times["cuda_bare_launch_and_event"] / 1e3
        row = Row(SECTION, f"core.add of 8 floats on CUDA, {kind}", ours, "us", peers)
        yield row.judge(f"{ours - bare:+.2f} us", "+1.5 us", ours - bare <= 1.5)
    for kind in ("queued", "alone") if "vulkan_add_queued" in times else ():
        ours = times[f"vulkan_add_{kind}"] / 1e3
        row = Row(SECTION, f"core.add of 8 floats on Vulkan, {kind}", ours, "us")
        yield row.judge("", "20 us", ours <= 20)
