"""The steps of a recipe that change values and leave them in their places."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ._geometry_steps import Range, uniform
from ._pictures import NotConvertible, Picture, Step, call, in_turn, one_of, shuffled


def fixed(name: str, **attributes: Any) -> Step:
    return lambda picture: picture.then(name, **attributes)


def drawn(name: str, attribute: str, bounds: Range, **attributes: Any) -> Step:
    """An operator with one uniform value."""
    return lambda picture: picture.then(name, **{attribute: uniform(picture, bounds)}, **attributes)


def shifted_hue(bounds: Range) -> Step:
    """On a tensor the library does without Pillow's 8 bits of hue."""
    shift = drawn("image.hue", "shift", bounds)
    return lambda picture: picture.in_floats(shift) if picture.is_tensor else shift(picture)


def jitter(
    brightness: Range | None, contrast: Range | None, saturation: Range | None, hue: Range | None
) -> Step:
    factors = {"brightness": brightness, "contrast": contrast, "saturation": saturation}
    steps = [drawn(f"image.{name}", "factor", bounds) for name, bounds in factors.items() if bounds]
    if hue:
        steps.append(shifted_hue(hue))
    return shuffled(steps)


def with_colours(picture: Picture) -> Picture:
    if picture.channels == 3:
        return picture
    return replace(picture.then("image.channels", order=(0, 0, 0)), channels=3)


def gray(channels: int | None) -> Step:
    """By default with as many channels as before."""

    def run(picture: Picture) -> Picture:
        if picture.channels == 1:
            return with_colours(picture) if channels == 3 else picture
        if channels == 1:
            return replace(picture.then("image.gray"), channels=1)
        return picture.then("image.saturation", factor=0)

    return run


def to_floats(divisor: float) -> Step:
    def run(picture: Picture) -> Picture:
        if picture.dtype != "uint8":
            return picture
        own = picture.plain() if picture.is_planar else picture
        return replace(own, dtype="float32", is_tensor=True, divisor=divisor)

    return run


def normalize(mean: Sequence[float], std: Sequence[float]) -> Step:
    def run(picture: Picture) -> Picture:
        if picture.dtype != "float32":
            raise NotConvertible(f"it gets {picture.dtype}; expected float32, as from ToTensor")
        return picture.normalized([float(x) for x in mean], [float(x) for x in std], "chw")

    return run


def layout_of(picture: Picture) -> str:
    return "chw" if picture.is_planar else "hwc"


def erase(p: float, scale: Range, ratio: Range, value: Sequence[float] | str) -> Step:
    """The value may be "noise" for each element, or "colour" for one random number a channel."""

    def run(picture: Picture) -> Picture:
        if isinstance(value, str) and picture.dtype != "float32":
            raise NotConvertible(f"it would put normal noise into {picture.dtype}")
        picture = picture.real("chw")
        layout = layout_of(picture)
        box = picture.draw(
            "erase_box", p=p, scale=sorted(scale), ratio=sorted(ratio), layout=layout
        )
        options: dict[str, Any] = {"noise": True}
        if not isinstance(value, str):
            options = {"value": [int(x) % 256 if picture.dtype == "uint8" else x for x in value]}
        elif value == "colour":
            options = {"value": picture.draw("normal", count=picture.channels)}
        return replace(
            picture, held=call("image.erase", picture.held, box, layout=layout, **options)
        )

    return run


def erase_several(counts: range, scale: Range, ratio: Range, value: Sequence[float] | str) -> Step:
    """A uniform number of boxes, which share the area."""
    steps = [in_turn([erase(1, [x / n for x in scale], ratio, value)] * n) for n in counts]
    return steps[0] if len(steps) == 1 else one_of(steps)


def blended(picture: Picture, other: Picture, factor: Any) -> Picture:
    return picture.then("image.blend", other.plain().held, factor=factor)
