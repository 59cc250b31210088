"""What the converters of libraries' transforms share. They import no library."""

from collections.abc import Sequence
from typing import Any

from ._followers import Fill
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


def fill_of(fill: Any, is_bytes: bool = True) -> Fill:
    """A dict must have the same for Pillow's images and for tensors."""
    of_mask = entry_for(fill, "Mask") if isinstance(fill, dict) else fill
    if isinstance(fill, dict):
        kinds = ("Image", "Tensor")
        own = [v for key, v in fill.items() if getattr(key, "__name__", None) in kinds]
        own = own or [fill.get("others")]
        if any(other != own[0] for other in own):
            raise NotConvertible(f"its fill is {fill!r}; expected one for all kinds of image")
        fill = own[0]
    numbers = fill if isinstance(fill, Sequence) and not isinstance(fill, str) else [fill or 0]
    if not all(isinstance(x, int | float) and (0 <= x < 256 or not is_bytes) for x in numbers):
        raise NotConvertible(f"its fill is {fill!r}; expected numbers from 0 to 255")
    made = Fill(int(number) if is_bytes else number for number in numbers)
    of_mask = of_mask[0] if isinstance(of_mask, Sequence) and len(of_mask) == 1 else of_mask
    made.mask = of_mask if isinstance(of_mask, int | float) else 0
    return made


def pair_of(size: Any) -> tuple[int, int]:
    sides = [size] if isinstance(size, int) else list(size)
    return int(sides[0]), int(sides[-1])
