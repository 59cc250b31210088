"""What the converters of libraries' transforms share. They import no library."""

from collections.abc import Sequence
from typing import Any

from ._pictures import NotConvertible

_PILLOW_FILTERS = ["nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"]
_BORDERS = {
    "constant": "fill",
    "edge": "replicate",
    "reflect": "reflect101",
    "symmetric": "reflect",
}


def filters_of(interpolation: Any) -> list[str]:
    """From one of Pillow's numbers or torchvision's modes, or from several to choose among."""
    if isinstance(interpolation, list | tuple):
        return [filter_of(one) for one in interpolation]
    return [filter_of(interpolation)]


def filter_of(interpolation: Any) -> str:
    value = getattr(interpolation, "value", interpolation)
    name = dict(enumerate(_PILLOW_FILTERS)).get(value, value)
    if name not in ("nearest", "nearest-exact", "bilinear", "bicubic"):
        raise NotConvertible(
            f"its interpolation is {name!r}; expected nearest, bilinear or bicubic"
        )
    return str(name).removesuffix("-exact")


def border_of(padding_mode: Any) -> str:
    if padding_mode not in _BORDERS:
        raise NotConvertible(f"its padding_mode is {padding_mode!r}")
    return _BORDERS[padding_mode]


def fill_of(fill: Any, is_bytes: bool = True) -> list[float]:
    """A dict must have the same for Pillow's images and for tensors."""
    if isinstance(fill, dict):
        kinds = ("Image", "Tensor")
        own = [v for key, v in fill.items() if getattr(key, "__name__", None) in kinds]
        own += [fill["others"]] if "others" in fill else []
        if not own or any(other != own[0] for other in own):
            raise NotConvertible(f"its fill is {fill!r}; expected one for all kinds of image")
        fill = own[0]
    numbers = fill if isinstance(fill, Sequence) and not isinstance(fill, str) else [fill or 0]
    if not all(isinstance(x, int | float) and (0 <= x < 256 or not is_bytes) for x in numbers):
        raise NotConvertible(f"its fill is {fill!r}; expected numbers from 0 to 255")
    return [int(number) if is_bytes else number for number in numbers]


def pair_of(size: Any) -> tuple[int, int]:
    sides = [size] if isinstance(size, int) else list(size)
    return int(sides[0]), int(sides[-1])
