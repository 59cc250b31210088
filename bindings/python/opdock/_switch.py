"""Sends each sample through one of several functions."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from . import _native, _recording
from ._errors import ArgumentTypeError, ArgumentValueError

Branch = Callable[..., Any] | None


class _Thread(threading.local):
    places: Sequence[int] = ()  # in the whole batch, of the samples of the branch that is running


_thread = _Thread()


def switch(index: Any, branches: Sequence[Branch], *values: Any) -> Any:
    """Returns what each sample's branch makes of its values: one result, or a tuple of them.

    Args:
        index: An integer or a bool; for a batch, a list or an array with one for each sample.
        branches: Functions of the values. Each is called once, with all samples that take it. None
            passes the values on, without a copy.
        values: Arrays; for a batch, lists of them.
    """
    if not isinstance(branches, Sequence) or not branches:
        raise ArgumentTypeError(
            f"switch: branches is {branches!r:.60}; expected a list of functions"
        )
    for number, branch in enumerate(branches):
        if branch is not None and not callable(branch):
            raise ArgumentTypeError(
                f"switch: branch {number} is {branch!r:.60}; expected a function or None"
            )
    if (recorder := _recording.current()) is not None:
        results = _record(recorder, index, branches, values)
    elif any(isinstance(value, list) for value in values):
        results = _run_batch(_numbers(index, len(branches)), branches, values)
    else:
        numbers = _numbers(index, len(branches))
        if len(numbers) != 1:
            raise ArgumentTypeError(
                f"switch: the index has {len(numbers)} numbers; "
                "give several images as a list, not as NHWC"
            )
        results = _results(branches[numbers[0]], values)
    return results[0] if len(results) == 1 else results


def _results(branch: Branch, values: Sequence[Any]) -> tuple[Any, ...]:
    result = tuple(values) if branch is None else branch(*values)
    if result is None:
        raise ArgumentTypeError("switch: a branch returned None; expected its results")
    return result if isinstance(result, tuple) else (result,)


def _record(
    recorder: _recording.Recorder, index: Any, branches: Sequence[Branch], values: Sequence[Any]
) -> tuple[Any, ...]:
    recorder.add("begin_switch", recorder.edge_of(index, "switch: the index"), len(branches))
    for number, branch in enumerate(branches):
        subject = f"switch: a result of branch {number}"
        edges = [recorder.edge_of(one, subject) for one in _results(branch, values)]
        outputs = recorder.add("end_branch", edges)
    return tuple(_recording.GraphValue(recorder, edge) for edge in outputs)


def _numbers(index: Any, count: int) -> list[int]:
    import numpy

    items = index if isinstance(index, list | tuple) else [index]
    arrays = [_native.from_dlpack(x).numpy() if hasattr(x, "__dlpack__") else x for x in items]
    numbers = [number for array in arrays for number in numpy.ravel(array).tolist()]
    for sample, number in enumerate(numbers):
        if not isinstance(number, int):
            raise ArgumentTypeError(
                f"switch: the index is {number!r:.60}; expected an integer or a bool"
            )
        if not 0 <= number < count:
            subject = f"switch: sample {sample}" if len(numbers) > 1 else "switch"
            raise ArgumentValueError(f"{subject}: the index is {number}; expected 0 to {count - 1}")
    return numbers


def _run_batch(
    numbers: list[int], branches: Sequence[Branch], values: Sequence[Any]
) -> tuple[Any, ...]:
    sizes = {len(value) for value in values if isinstance(value, list)}
    numbers = numbers * max(sizes) if len(numbers) == 1 else numbers
    if sizes != {len(numbers)}:
        raise ArgumentValueError(
            f"switch: the index has {len(numbers)} samples, but the values have {sorted(sizes)}"
        )
    outer = _thread.places
    places = outer if len(outer) == len(numbers) else range(len(numbers))
    merged: list[list[Any]] = []
    for number in sorted(set(numbers)):
        own = [at for at, taken in enumerate(numbers) if taken == number]
        given = [
            [value[at] for at in own] if isinstance(value, list) else value for value in values
        ]
        try:
            _enter([places[at] for at in own])
            results = _results(branches[number], given)
        finally:
            _enter(outer)
        merged = merged or [[None] * len(numbers) for _ in results]
        if len(results) != len(merged):
            raise ArgumentTypeError(
                f"switch: branch {number} has {len(results)} results, but another has {len(merged)}"
            )
        for whole, result in zip(merged, results, strict=True):
            samples = result if isinstance(result, list) else [result] * len(own)
            if len(samples) != len(own):
                raise ArgumentValueError(
                    f"switch: branch {number} got {len(own)} samples, and returned {len(samples)}; "
                    "give it each list as one of the values"
                )
            for at, sample in zip(own, samples, strict=True):
                whole[at] = sample
    return tuple(merged) if numbers else tuple(values)


def _enter(places: Sequence[int]) -> None:
    _thread.places = places
    _native.set_branch_indices(places)
