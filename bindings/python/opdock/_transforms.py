"""Turns the transforms of torchvision, timm and transformers into graphs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from inspect import Parameter, Signature
from typing import Any

from . import _annotations, _followers, _from_timm, _from_torchvision, _from_transformers
from ._errors import ArgumentTypeError, ArgumentValueError, UnsupportedError
from ._followers import Decode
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
    if name == "torchvision.transforms._presets.ImageClassification":
        return _from_torchvision.parts_of_preset(transform)
    return [] if name == "torch.nn.modules.linear.Identity" else None


_MAKE_SEVERAL = {"FiveCrop", "TenCrop", "Patchify"}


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
    def __init__(self, python: bool, has_followers: bool) -> None:
        # What a Python operator does to an image, boxes and masks could not follow.
        self._python, self._has_followers = python and not has_followers, has_followers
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
            if self._has_followers and ".transforms.v2." not in _name_of(transform):
                raise NotConvertible("only torchvision's v2 moves boxes and masks with an image")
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
        if {base.__name__ for base in type(transform).__mro__} & _MAKE_SEVERAL:
            reason, may_run = NotConvertible("it cuts an image up; apply it after the graph"), False
        # One that mixes a batch is no function of an image.
        may_run = may_run and not hasattr(transform, "mixup_alpha")
        if self._python and may_run:
            return in_python(transform)
        advice = ". With python=True it runs as a Python operator, if it returns an image"
        advice = advice if may_run and not self._has_followers else ""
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


def _traced(function: Callable[..., Any], names: Sequence[str]) -> Graph:
    def named(*values: Any) -> Any:
        return function(*values)

    parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    named.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return trace(named)


def _checked_inputs(inputs: Any) -> list[str]:
    names = [inputs] if isinstance(inputs, str) else list(inputs)
    is_known = "image" in names and len(set(names) & set(_annotations.NAMES)) == len(names)
    if not is_known or ("labels" in names and "boxes" not in names):
        raise ArgumentValueError(
            f"from_transform: inputs is {inputs!r}; expected 'image', and any of 'boxes', their "
            "'labels' and 'mask'"
        )
    return names


def _from_processor(processor: Any, decode: Decode) -> Graph:
    def run(source: Any) -> Any:
        image = decode(source, mode=_from_transformers.mode_of(processor)) if decode else source
        try:
            return _from_transformers.outputs_of(processor, Picture(image))
        except NotConvertible as reason:
            raise UnsupportedError(f"from_transform: {_name_of(processor)}: {reason}") from None

    return _traced(run, ["data" if decode else "image"])


def _with_followers(step: Step, names: list[str], decode: Decode) -> Graph:
    def run(*values: Any) -> Any:
        given = dict(zip(names, values, strict=True))
        image = decode(given["image"]) if decode else given["image"]
        followers, original_mask = _followers.begin(given, image, decode)
        picture = step(Picture(image, followers=followers))
        results = _followers.end(picture.followers, original_mask, picture.box_format)
        return {name: picture.finished() if name == "image" else results[name] for name in names}

    return _traced(run, names)


def from_transform(
    transform: Any,
    decode: bool = False,
    *,
    orient: bool | None = None,
    python: bool = False,
    inputs: Iterable[str] = ("image",),
) -> Graph:
    """Returns a graph of native operators with the pixels that the transform gives a Pillow image.

    Args:
        transform: One of torchvision's or timm's, or a list of them; or an image processor of
            transformers. With Mixup or CutMix, the graph also takes a label and returns a soft
            one. Those alone take float32 CHW.
        decode: The graph takes a file's bytes, and not an RGB uint8 HWC image.
        orient: Whether decoding turns an image upright by its EXIF orientation. By default as the
            library's own loading does: transformers turns it, and torchvision and timm do not.
        python: Steps that cannot be converted run as Python operators, and are no error.
        inputs: What a transform of torchvision's v2 moves together, and returns: "image", "boxes"
            as XYXY, their "labels", and a "mask" as HW or NHW.
    """
    names = _checked_inputs(inputs)
    is_processor = _from_transformers.is_processor(transform) and len(names) == 1
    turns = is_processor if orient is None else bool(orient)
    decoder = partial(call, "codec.decode", orient=turns) if decode else None
    if is_processor:
        return _from_processor(transform, decoder)
    convert = _Converter(python, len(names) > 1)
    step = convert(transform)
    if convert.mixers > (len(names) == 1):
        raise UnsupportedError(
            "from_transform: it mixes the batch twice; choose one way with RandomChoice"
            if len(names) == 1
            else "from_transform: it mixes the batch, which boxes and masks cannot follow"
        )
    if len(names) > 1:
        return _with_followers(step, names, decoder)

    def run(source: Any, label: Any = None) -> dict[str, Any]:
        picture = Picture(decoder(source) if decoder else source, label=label)
        if convert.mixers and not convert.steps and not decode:
            picture = replace(picture, dtype="float32", is_tensor=True, is_planar=True)
        picture = step(picture)
        return {"image": picture.finished()} | ({"target": picture.label} if convert.mixers else {})

    return _traced(run, ["data" if decode else "image", "label"][: 1 + convert.mixers])
