"""The steps of a recipe that move pixels. Each formula has its library's order of operations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ._pictures import NotConvertible, Picture, Resizing, Step, branched, one_of

Size = tuple[int, int]
Range = Sequence[float]
Fill = Sequence[float]


def resize(picture: Picture, size: Size, filters: Sequence[str], box: Any = None) -> Picture:
    """With one of the filters. The box is of the plain picture."""
    if len(filters) == 1 and picture.followers:
        inputs = [] if box is None else [box]
        return replace(
            picture.then("image.resize", *inputs, size=size, filter=filters[0]), least=size
        )
    if len(filters) == 1:
        return replace(picture.plain(), resizing=Resizing(size, filters[0], box), least=size)

    def by(name: str) -> Any:
        return lambda own: resize(own, size, [name])

    cropped = picture if box is None else picture.then("image.crop", box)
    return one_of([by(name) for name in filters])(cropped)


def resize_by(picture: Picture, formula: str, filters: Sequence[str], **values: Any) -> Picture:
    """To the height and the width that the formula gives."""

    def by(name: str) -> Any:
        return lambda own, shape: own.then("image.resize", shape=shape, filter=name)

    picture = replace(picture.plain(), least=(1, 1))
    shape = picture.compute(formula, "int32", **values)
    if len(filters) == 1:
        return picture.then("image.resize", shape=shape, filter=filters[0])
    index = picture.draw("choice", count=len(filters))
    return branched(picture, index, [by(name) for name in filters], shape)


def resized_crop(size: Size, scale: Range, ratio: Range, filters: Sequence[str]) -> Step:
    def run(picture: Picture) -> Picture:
        picture = picture.plain()
        box = picture.draw("crop_box", scale=sorted(scale), ratio=sorted(ratio))
        return resize(picture, size, filters, box)

    return run


def flip(p: float, axis: str) -> Step:
    def run(picture: Picture) -> Picture:
        flag, waiting = picture.draw("coin", p=p), picture.resizing
        if axis == "horizontal" and waiting and waiting.flag is None:
            return replace(picture, resizing=replace(waiting, flag=flag))
        return picture.then("image.flip", flag, axis=axis)

    return run


def window(
    picture: Picture, box: str, border: str = "fill", fill: Fill = (0,), **values: Any
) -> Picture:
    """The formula gives a top, a left, a height and a width, which may reach beyond the picture."""
    picture = replace(picture.plain(), least=(1, 1))
    return picture.then(
        "image.window", picture.compute(box, "int32", **values), border=border, fill=fill
    )


def fits(picture: Picture, size: Size) -> bool:
    return picture.least[0] >= size[0] and picture.least[1] >= size[1]


def centre_crop(size: Size, border: str = "fill", fill: Fill = (0,)) -> Step:
    """What is missing is padded, with an odd pixel at the end."""
    box = (
        "top = pick(height < rows, round((height - rows) / 2), -floor((rows - height) / 2)); "
        "left = pick(width < columns, round((width - columns) / 2), "
        "-floor((columns - width) / 2)); "
        "top, left, rows, columns"
    )

    def run(picture: Picture) -> Picture:
        if fits(picture, size):
            return replace(picture.then("image.crop", size=size), least=size)
        made = window(picture, box, border, fill, rows=size[0], columns=size[1])
        return replace(made, least=size)

    return run


def pad(sides: Sequence[int], border: str, fill: Fill) -> Step:
    """Left, top, right and bottom. A negative side is cut first."""

    def by(picture: Picture, left: int, top: int, right: int, bottom: int) -> Picture:
        box = f"{-top}, {-left}, height + {top + bottom}, width + {left + right}"
        least = (max(picture.least[0] + top + bottom, 1), max(picture.least[1] + left + right, 1))
        return replace(window(picture, box, border, fill), least=least)

    def run(picture: Picture) -> Picture:
        if border == "fill" or min(sides) >= 0:
            return by(picture, *sides)
        return by(by(picture, *(min(side, 0) for side in sides)), *(max(side, 0) for side in sides))

    return run


def random_crop(size: Size, sides: Sequence[int], pads_more: bool, border: str, fill: Fill) -> Step:
    """Of the picture with those sides added, and with `pads_more` what it still lacks on each."""
    left, top, right, bottom = sides
    box = (
        f"tall = height + {top + bottom}; wide = width + {left + right}; "
        "down = max(rows - tall, 0) * more; across = max(columns - wide, 0) * more; "
        "fits = (tall + down >= rows) * (wide + across >= columns); "
        f"floor(at[0] * (tall + 2 * down - rows + 1)) - down - {top}, "
        f"floor(at[1] * (wide + 2 * across - columns + 1)) - across - {left}, "
        "rows * fits, columns * fits"
    )

    def run(picture: Picture) -> Picture:
        values = {"rows": size[0], "columns": size[1], "more": int(pads_more)}
        made = window(picture, box, border, fill, at=picture.draw("uniform", count=2), **values)
        return replace(made, least=size)

    return run


def warped(picture: Picture, name: str, **attributes: Any) -> Picture:
    if picture.is_tensor:
        raise NotConvertible(
            "the library warps a tensor otherwise than a Pillow image; "
            "move it before the step that makes a tensor"
        )
    if attributes["filter"] not in ("nearest", "bilinear", "bicubic"):
        raise NotConvertible(f"it warps with {attributes['filter']!r}, which Pillow cannot")
    return picture.then(name, **attributes)


def uniform(picture: Picture, bounds: Range) -> Any:
    low, high = sorted(map(float, bounds))
    return low if low == high else picture.draw("uniform", low=low, high=high)


def rotation(degrees: Range, **attributes: Any) -> Step:
    def run(picture: Picture) -> Picture:
        picture = replace(picture, least=(1, 1)) if attributes["expand"] else picture
        return warped(picture, "image.rotate", angle=uniform(picture, degrees), **attributes)

    return run


_AFFINE = (
    "turn = radians(angle); slant = tan(radians(shear_x)); tilt = radians(shear_y); "
    "tx = round(move_x * width); ty = round(move_y * height); "
    "a = cos(turn - tilt) / cos(tilt); c = sin(turn - tilt) / cos(tilt); "
)
# The two versions of torchvision round otherwise.
_AFFINE_ENDS = {
    False: "b = -cos(turn - tilt) * slant / cos(tilt) - sin(turn); "
    "d = -sin(turn - tilt) * slant / cos(tilt) + cos(turn); "
    "p = d / scale; q = -b / scale; r = -c / scale; s = a / scale; "
    "p, q, p * (-cx - tx) + q * (-cy - ty) + cx, r, s, r * (-cx - tx) + s * (-cy - ty) + cy",
    True: "b = -(a * slant + sin(turn)); d = cos(turn) - c * slant; "
    "p = d / scale; q = -b / scale; r = -c / scale; s = a / scale; "
    "p, q, cx - p * (cx + tx) - q * (cy + ty), r, s, cy - r * (cx + tx) - s * (cy + ty)",
}


def affine(
    ranges: dict[str, Range], centre: Sequence[float] | None, is_v2: bool, **attributes: Any
) -> Step:
    """`ranges` has angle, scale, shear_x, shear_y, and as shares of a side move_x and move_y."""
    x, y = ("width / 2", "height / 2") if centre is None else map(float, centre)
    formula = f"cx = {x}; cy = {y}; {_AFFINE}{_AFFINE_ENDS[is_v2]}"

    def run(picture: Picture) -> Picture:
        picture = picture.plain()
        drawn = {name: uniform(picture, bounds) for name, bounds in ranges.items()}
        return warped(picture, "image.warp", matrix=picture.compute(formula, **drawn), **attributes)

    return run


# Each corner moves inward. (a, b, c; d, e, f; g, h, k) takes the unit square to those corners, so
# its adjugate takes them back. The library keeps the result in float32.
_PERSPECTIVE = (
    "across = int(scale * floor(width / 2)) + 1; down = int(scale * floor(height / 2)) + 1; "
    "u0 = floor(at[0] * across); v0 = floor(at[1] * down); "
    "u1 = width - across + floor(at[2] * across); v1 = floor(at[3] * down); "
    "u2 = width - across + floor(at[4] * across); v2 = height - down + floor(at[5] * down); "
    "u3 = floor(at[6] * across); v3 = height - down + floor(at[7] * down); "
    "su = u0 - u1 + u2 - u3; sv = v0 - v1 + v2 - v3; "
    "k = (u1 - u2) * (v3 - v2) - (u3 - u2) * (v1 - v2); "
    "g = su * (v3 - v2) - (u3 - u2) * sv; h = (u1 - u2) * sv - su * (v1 - v2); "
    "a = (u1 - u0) * k + g * u1; b = (u3 - u0) * k + h * u3; c = u0 * k; "
    "d = (v1 - v0) * k + g * v1; e = (v3 - v0) * k + h * v3; f = v0 * k; "
    "flat = a * e == b * d; n = a * e - b * d + flat; w = (width - 1) / n; t = (height - 1) / n; "
    "float32((e * k - f * h) * w), float32((c * h - b * k) * w), float32((b * f - c * e) * w), "
    "float32((f * g - d * k) * t), float32((a * k - c * g) * t), float32((c * d - a * f) * t), "
    "float32((d * h - e * g) / n), float32((b * g - a * h) / n)"
)


def perspective(scale: float, **attributes: Any) -> Step:
    def run(picture: Picture) -> Picture:
        picture = picture.plain()
        matrix = picture.compute(_PERSPECTIVE, scale=scale, at=picture.draw("uniform", count=8))
        return warped(picture, "image.warp", matrix=matrix, **attributes)

    return run
