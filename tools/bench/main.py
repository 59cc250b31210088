"""Runs every benchmark that this machine can, beside its peers, and prints tables and JSON."""

import argparse
import importlib.util
import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import augment
import bridges
import calls
import cpu
import decode
import kit
import loader
import norms
import opdock as od
import python_calls
import scaling
import serving
import sources
import vulkan
from report import Row, table

SECTIONS = ["calls", "python", "cpu", "cuda", "vulkan", "augment-cpu", "augment-gpu"]
SECTIONS += ["decode", "loader", "sources", "serving", "kit", "norms", "bridges", "scaling"]


def has_cuda() -> bool:
    reason = next((d.unavailable for d in od.describe_devices() if d.name == "cuda"), None)
    if not reason and importlib.util.find_spec("torchvision") is None:
        reason = "torchvision is not installed"
    if reason:
        print(f"Skipped the CUDA rows: {reason}\n")
    return not reason


def cuda_rows(with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    if has_cuda():
        import gpu

        yield from gpu.rows(with_peers, wanted)


def augment_rows(with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    if has_cuda():
        yield from augment.gpu_rows(with_peers, wanted)


def norm_rows(build: Path) -> Iterator[Row]:
    if has_cuda():
        yield from norms.rows(build)


def vulkan_rows(wanted: Callable[[str], bool]) -> Iterator[Row]:
    try:
        name = od.empty(0, device="vulkan").device
    except od.Error as error:
        print(f"Skipped the Vulkan rows: {error}\n")
        return
    yield from vulkan.rows(next(d for d in od.describe_devices() if d.name == name), wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--match", default="", help="only kernels and loaders whose rows match")
    parser.add_argument("--no-peers", action="store_true", help="time opdock alone")
    parser.add_argument("--photos", type=Path, help="decode and load the JPEGs below this folder")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--json", type=Path, help="write the JSON here instead of printing it")
    options = parser.parse_args()

    # JAX would otherwise take most of a GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    def wanted(workload: str) -> bool:
        return re.search(options.match, workload) is not None

    programs = options.build.resolve() / "tools/bench"
    od.load(programs / "bench.so")
    sections = {
        "calls": calls.rows(programs),
        "python": python_calls.rows(not options.no_peers),
        "cpu": cpu.rows(not options.no_peers, wanted),
        "cuda": cuda_rows(not options.no_peers, wanted),
        "vulkan": vulkan_rows(wanted),
        "augment-cpu": augment.cpu_rows(not options.no_peers, wanted),
        "augment-gpu": augment_rows(not options.no_peers, wanted),
        "decode": decode.rows(options.photos, not options.no_peers),
        "loader": loader.rows(options.photos, not options.no_peers, wanted),
        "sources": sources.rows(),
        "serving": serving.rows(options.photos, not options.no_peers, wanted),
        "kit": kit.rows(options.build, wanted),
        "norms": norm_rows(options.build),
        "bridges": bridges.rows(),
        "scaling": scaling.rows(),
    }
    results = []
    for name in options.only:
        rows = []
        for row in sections[name]:
            rows.append(row)
            results.append(row.as_json())
            # A run that is stopped keeps what it has measured.
            if options.json:
                options.json.write_text(json.dumps(results, indent=1) + "\n")
        if rows:
            print(table(rows), end="\n\n", flush=True)
    if not options.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
