"""The cost of a call from Python, of a Python operator, and of fallback."""

import importlib
import importlib.util
import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import opdock as od
from report import Median, Row

SECTION = "Calls from Python"
BATCH = 256


def optional(module: str) -> Any:
    """The module, or None with a note."""
    if importlib.util.find_spec(module) is None:
        print(f"Skipped the rows that need {module}: it is not installed\n")
        return None
    return importlib.import_module(module)


def median_us(
    statements: dict[str, str], calls: int, between: Callable[[], object] = tuple, **names: Any
) -> dict[str, float]:
    """The statements take turns, so that a change in the machine's speed reaches them all."""
    timers = {name: timeit.Timer(code, globals=names) for name, code in statements.items()}
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(101):
        for name, timer in timers.items():
            times[name].append(timer.timeit(calls) / calls * 1e6)
            between()
    return {name: Median(each) for name, each in times.items()}


def no_slower(workload: str, times: dict[str, float]) -> Row:
    row = Row(SECTION, workload, times.pop("ours"), "us", times)
    if not times:
        return row
    speed = min(times.values()) / row.ours
    return row.judge(f"{speed:.2f}x as fast", "1x", speed >= 1)


def empty_rows(torch: Any, with_peers: bool) -> Iterator[Row]:
    tvm_ffi = optional("tvm_ffi") if with_peers else None
    statements = {"ours": "empty(a, b, out=y)"} | ({"tvm-ffi": "nop(a, b, y)"} if tvm_ffi else {})
    functions: dict[str, Any] = {
        "empty": od.op("bench.empty").prepare(),
        "nop": tvm_ffi and tvm_ffi.get_global_func("testing.nop"),
    }
    for library, module in {"NumPy": np, "PyTorch": torch}.items():
        if module is not None:
            arrays = {name: module.zeros(8, dtype=module.float32) for name in "aby"}
            times = median_us(statements, 2000, **functions, **arrays)
            yield no_slower(f"empty operator, three {library} arrays", times)


def callback_row() -> Row:
    identity = od.python_op(lambda x: x)
    batch = [np.full(8, sample, np.float32) for sample in range(BATCH)]
    if not np.array_equal(identity(batch), batch):
        raise RuntimeError("the identity's result is wrong")
    each = median_us({"ours": "identity(batch)"}, 5, identity=identity, batch=batch)["ours"] / BATCH
    row = Row(SECTION, f"identity Python operator, for each of {BATCH} samples", each, "us")
    return row.judge("", "3 us", each <= 3)


def cuda_add_row(torch: Any) -> Row:
    """Rounds are shorter than the driver's queue, so this is the host's time."""
    a, b, y = (torch.full((8,), value, device="cuda") for value in (1.0, 2.0, 0.0))
    add = od.op("core.add").prepare()
    if add(a, b, out=y).tolist() != [3] * 8:
        raise RuntimeError("core.add: the result is wrong")
    statements = {"ours": "add(a, b, out=y)", "torch.add": "peer(a, b, out=y)"}
    times = median_us(
        statements, 200, torch.cuda.synchronize, add=add, peer=torch.add, a=a, b=b, y=y
    )
    return no_slower("core.add of 8 floats on CUDA, PyTorch", times)


def fallback_row(torch: Any) -> Row:
    x = torch.randint(0, 256, (64 << 20,), dtype=torch.uint8, device="cuda")
    y = torch.empty_like(x)
    host_x, host_y = (torch.empty_like(x, device="cpu", pin_memory=True) for _ in range(2))
    invert = od.op("bench.invert").prepare()

    def by_hand() -> None:
        y.copy_(invert(host_x.copy_(x), out=host_y), non_blocking=True)

    def by_fallback() -> None:
        with od.fallback("allow"):
            invert(x, out=y)

    times: dict[Callable[[], None], list[float]] = {by_hand: [], by_fallback: []}
    for _ in range(21):
        for call, taken in times.items():
            y.zero_()
            torch.cuda.synchronize()
            start = time.perf_counter()
            call()
            torch.cuda.synchronize()
            taken.append((time.perf_counter() - start) * 1e3)
            if not torch.equal(y, ~x):
                raise RuntimeError("the fallback's result is wrong")
    peer, ours = map(Median, times.values())
    row = Row(SECTION, "fallback of 64 MiB", ours, peers={"two pinned copies and the kernel": peer})
    return row.judge(f"{ours / peer - 1:+.0%}", "+15%", ours <= 1.15 * peer)


def rows(with_peers: bool) -> Iterator[Row]:
    """The benchmarks' plugin must be loaded."""
    torch = optional("torch")
    yield from empty_rows(torch, with_peers)
    yield callback_row()
    if torch is not None and "cuda:0" in od.devices():
        yield cuda_add_row(torch)
        yield fallback_row(torch)
