"""What the converters of libraries' transforms share. They import no library."""

from collections.abc import Sequence
from typing import Any

from ._followers import Fill
from ._pictures import NotConvertible, Picture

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
    if name not in (*_PILLOW_FILTERS, "nearest-exact"):
        raise NotConvertible(f"its interpolation is {name!r}; expected one of Pillow's")
    return str(name).removesuffix("-exact")


def border_of(padding_mode: Any) -> str:
    if padding_mode not in _BORDERS:
        raise NotConvertible(f"its padding_mode is {padding_mode!r}")
    return _BORDERS[padding_mode]


def entry_for(by_kind: dict[Any, Any], *kinds: str) -> Any:
    """Of a dict whose keys are classes, and "others"."""
    own = (value for key, value in by_kind.items() if getattr(key, "__name__", None) in kinds)
    return next(own, by_kind.get("others"))


def _image_entry(by_kind: dict[Any, Any], picture: Picture) -> Any:
    """torchvision goes by the image's exact class."""
    package = "torchvision" if picture.is_tv_image else ("torch" if picture.is_tensor else "PIL")
    of_package = {
        key: value
        for key, value in by_kind.items()
        if key == "others" or key.__module__.partition(".")[0] == package
    }
    return entry_for(of_package, "Image", "Tensor")


def fill_for(picture: Picture, fill: Any) -> Fill:
    """v2 also takes a dict, with a fill for each kind of input."""
    is_bytes = picture.dtype == "uint8"
    if not isinstance(fill, dict):
        return fill_of(fill, is_bytes)
    made = fill_of(_image_entry(fill, picture), is_bytes)
    made.mask = fill_of(entry_for(fill, "Mask"), False).mask
    return made


def fill_of(fill: Any, is_bytes: bool = True) -> Fill:
    numbers = fill if isinstance(fill, Sequence) and not isinstance(fill, str) else [fill or 0]
    if not all(isinstance(x, int | float) and (0 <= x < 256 or not is_bytes) for x in numbers):
        raise NotConvertible(f"its fill is {fill!r}; expected numbers from 0 to 255")
    made = Fill(int(number) if is_bytes else number for number in numbers)
    made.mask = numbers[0] if len(numbers) == 1 else 0
    return made


def pair_of(size: Any) -> tuple[int, int]:
    sides = [size] if isinstance(size, int) else list(size)
    return int(sides[0]), int(sides[-1])
