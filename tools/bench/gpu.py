"""Times the CUDA kernels beside their peers, as a share of the device's copy rate."""

import functools
import time
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

import npp
from gpu_cases import WORKLOADS, Case, pixels
from report import Median, Row, keeps_rate


def median_ms(call: Callable[[], object], rounds: int = 15, calls: int = 10) -> float:
    """By device events, around calls that are queued behind one that is not timed."""
    times = []
    for _ in range(rounds):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        call()
        start.record()
        for _ in range(calls):
            call()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / calls)
    return Median(times)


def copy_ms(moved: int) -> float:
    """The time of a plain copy that reads and writes that many bytes in all."""
    source = pixels(moved // 2)
    target = torch.empty_like(source)
    return median_ms(lambda: target.copy_(source))


def latency_ms(call: Callable[[], object]) -> float:
    """By the clock, from a call on an idle device until its result is ready."""
    times = []
    for _ in range(101):
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return Median(times, 1e3)


def is_right(case: Case, y: Tensor, expected: Tensor) -> bool:
    if case.exact:
        ends = [case.exact(case.x[at].cpu().numpy()) for at in (0, -1)]
        y, expected = y[[0, -1]].cpu(), torch.stack([torch.tensor(end) for end in ends])
    if case.op.op.name.startswith("image.") and y.dtype == torch.float32:
        return bool(torch.allclose(y, expected, 1e-5, 1e-5))
    return bool(torch.equal(y, expected))


def measure(name: str, case: Case, peers: npp.Peers) -> Row:
    expected = case.reference(case.x)
    y = torch.zeros(expected.shape, dtype=expected.dtype, device="cuda")
    run = functools.partial(case.op, case.x, out=y)
    run()
    if not is_right(case, y, expected):
        raise RuntimeError(f"{name}: the result is wrong")
    times = {peer: median_ms(call, rounds=5, calls=3) for peer, call in peers.items()}
    times["a plain copy"] = copy_ms(case.input_bytes() + y.nbytes)
    # The host has work for each sample of a ragged batch, and that counts.
    ours = latency_ms(run) if isinstance(case.x, list) else median_ms(run)
    return Row(f"CUDA, {torch.cuda.get_device_name()}", name, ours, peers=times)


def peers_of(case: Case, compiled: bool) -> npp.Peers:
    peers: npp.Peers = {case.library: lambda: case.reference(case.x), **case.others()}
    if compiled and case.library == "PyTorch":
        function = torch.compile(case.reference, dynamic=False)
        peers["torch.compile"] = lambda: function(case.x)
    return peers


def rows(with_peers: bool, wanted: Callable[[str], bool]) -> Iterator[Row]:
    """Each workload at its usual size and at its awkward ones."""
    for name, make, (size, *others), target in WORKLOADS:
        if not wanted(name):
            continue
        case = make(*size)
        peers = peers_of(case, compiled=target is not None) if with_peers else {}
        usual = measure(f"{name}, {'x'.join(map(str, size))}", case, peers)
        share = usual.peers["a plain copy"] / usual.ours
        usual.result = f"{share:.0%} of a copy"
        yield usual.judge(usual.result, f"{target:.0%}", share >= target) if target else usual
        if isinstance(case.x, list):
            taken = latency_ms(functools.partial(case.op, case.x))
            share = usual.peers["a plain copy"] / taken
            yield Row(usual.section, "  without out=", taken).judge(
                f"{share:.0%} of a copy", "25%", share >= 0.25
            )
        for odd in others:
            other = make(*odd)
            awkward = measure(f"  {'x'.join(map(str, odd))}", other, {})
            if target:
                share, least = awkward.peers["a plain copy"] / awkward.ours, 0.75 * target
                yield awkward.judge(f"{share:.0%} of a copy", f"{least:.0%}", share >= least)
            else:
                yield keeps_rate(awkward, usual, other.input_bytes() / case.input_bytes())
