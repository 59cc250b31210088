"""Prints the bytes that a loader takes for large photographs. Usage: large_photos.py FILE DEVICE

It has a process of its own, so that the peak is the loader's.
"""

import sys
from pathlib import Path

import opdock as od
from loader import evaluate
from loader_peers import BATCH


def host_peak() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def main(path: str, device: str) -> None:
    od.empty(1, device=device)
    before, on_device = host_peak(), 0
    for _ in od.Loader([Path(path)] * (3 * BATCH), od.trace(evaluate), BATCH, device=device):
        if device != "cpu":
            pool = od.pool_stats(device)
            on_device = max(on_device, pool.used_bytes + pool.cached_bytes)
    print(host_peak() - before, on_device)


if __name__ == "__main__":
    main(*sys.argv[1:])
