"""Turns the transforms of torchvision and timm into graphs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import _from_timm, _from_torchvision
from ._errors import ArgumentTypeError, UnsupportedError
from ._graphs import Graph
from ._mixing import Mixing
from ._pictures import NotConvertible, Picture, Step, call, in_turn
from ._python_steps import in_python
from ._recording import GraphValue, Recorder
from ._tracing import trace


def _name_of(transform: Any) -> str:
    kind = transform if hasattr(transform, "__qualname__") else type(transform)
    return f"{kind.__module__}.{kind.__qualname__}"


def _parts_of(transform: Any) -> list[Any] | None:
    """Of a plain sequence."""
    name = _name_of(transform)
    if isinstance(transform, list | tuple) or name == "torch.nn.modules.container.Sequential":
        return list(transform)
    return [] if name == "torch.nn.modules.linear.Identity" else None


def _why_unknown(transform: Any) -> str:
    known = (
        base
        for base in type(transform).__mro__[1:]
        if base.__module__.startswith(("torchvision.", "timm."))
    )
    base = next(known, None)
    if (
        base is None
        or base.__name__.startswith(("_", "Transform"))
        or _name_of(transform).startswith(("torchvision.", "timm."))
    ):
        return "it has no native form"
    return f"it is a subclass of {base.__name__}, and may do something else"


def _rehearse(step: Step, picture: Picture) -> None:
    """Runs it into a graph that is thrown away, since a refusal would leave part of it behind."""
    recorder = Recorder()
    held, label = (GraphValue(recorder, recorder.add("add_input", name)) for name in ("x", "label"))
    with recorder.recording():
        step(replace(picture, held=held, label=label, resizing=None))


class _Converter:
    def __init__(self, python: bool) -> None:
        self._python = python
        self.mixers = 0
        self.steps = 0  # that are no containers

    def __call__(self, transform: Any) -> Step:
        if (parts := _parts_of(transform)) is not None:
            return in_turn([self(part) for part in parts])
        if not callable(transform) or isinstance(transform, type):
            raise ArgumentTypeError(f"from_transform: {transform!r:.80} is not a transform")
        make = _from_torchvision.find(transform) or _from_timm.find(transform)
        steps, mixers = self.steps, self.mixers
        try:
            if make is None:
                raise NotConvertible(_why_unknown(transform))
            step = make(self)
        except NotConvertible as reason:
            step = self._refusal(transform, reason)
        if isinstance(step, Mixing):
            self.steps, self.mixers = steps, mixers + 1
            return step
        is_leaf = (steps, mixers) == (self.steps, self.mixers)
        self.steps += is_leaf
        return lambda picture: self._run(transform, step, picture, is_leaf)

    def _refusal(self, transform: Any, reason: NotConvertible, may_run: bool = True) -> Step:
        if self._python and may_run:
            return in_python(transform)
        advice = ". With python=True it runs as a Python operator" if may_run else ""
        raise UnsupportedError(f"from_transform: {_name_of(transform)}: {reason}{advice}") from None

    def _run(self, transform: Any, step: Step, picture: Picture, is_leaf: bool) -> Picture:
        if self._python and is_leaf:
            try:
                _rehearse(step, picture)
            except NotConvertible:
                step = in_python(transform)
        try:
            return step(picture)
        except NotConvertible as reason:
            return self._refusal(transform, reason, is_leaf and not self._python)(picture)


def from_transform(transform: Any, decode: bool = False, *, python: bool = False) -> Graph:
    """Returns a graph of native operators with the pixels that the transform gives a Pillow image.

    Args:
        transform: One of torchvision's or timm's, or a list of them. With Mixup or CutMix, the
            graph also takes a label and returns a soft one. Those alone take float32 CHW.
        decode: The graph takes a file's bytes, and not an RGB uint8 HWC image.
        python: Steps that cannot be converted run as Python operators, and are no error.
    """
    convert = _Converter(python)
    step = convert(transform)
    if convert.mixers > 1:
        raise UnsupportedError(
            "from_transform: it mixes the batch twice; choose one way with RandomChoice"
        )

    def run(source: Any, label: Any = None) -> Picture:
        if decode:
            return step(Picture(call("codec.decode", source), label=label))
        if convert.mixers and not convert.steps:
            return step(
                Picture(source, dtype="float32", is_tensor=True, is_planar=True, label=label)
            )
        return step(Picture(source, label=label))

    def with_label(source: Any, label: Any) -> dict[str, Any]:
        picture = run(source, label)
        return {"image": picture.finished(), "target": picture.label}

    functions: dict[tuple[bool, bool], Callable[..., Any]] = {
        (False, False): lambda image: {"image": run(image).finished()},
        (True, False): lambda data: {"image": run(data).finished()},
        (False, True): lambda image, label: with_label(image, label),
        (True, True): lambda data, label: with_label(data, label),
    }
    return trace(functions[bool(decode), convert.mixers > 0])
