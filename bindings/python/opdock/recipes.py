"""The usual training recipes, as plain functions that need neither torchvision nor timm.

Each takes an RGB uint8 HWC image: in a trace, or outside one an array or a list of them.

    train = od.trace(lambda data: od.recipes.deit(od.ops.codec.decode(data)))
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from . import _colour_steps as _colour
from . import _geometry_steps as _geometry
from ._errors import ArgumentValueError
from ._foreign_steps import fill_of as _fill_of
from ._foreign_steps import pair_of as _pair_of
from ._mixing import Mixing as _Mixing
from ._mixing import timm_ways as _timm_ways
from ._pictures import Picture as _Picture
from ._pictures import Step as _Step
from ._pictures import in_turn as _in_turn
from ._pictures import one_of as _one_of
from ._pictures import sometimes as _sometimes
from ._timm_policies import INCREASING as _INCREASING
from ._timm_policies import Operation as _Operation
from ._torchvision_policies import Operations as _Operations

__all__ = [
    "MEAN",
    "STD",
    "auto_augment",
    "classify_eval",
    "classify_train",
    "color_jitter",
    "deit",
    "dino",
    "mix",
    "rand_augment",
    "random_erasing",
    "timm_rand_augment",
    "trivial_augment_wide",
]

# ImageNet's, for colours from 0 to 1.
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)

Size = int | tuple[int, int]
Numbers = Sequence[float]
Fill = float | Numbers
Layout = Literal["chw", "hwc"]

# The policy that Cubuk et al. (2019) found for ImageNet: operations with a probability and a level.
_IMAGENET_POLICY = """
    Posterize .4 8 Rotate .6 9, Solarize .6 5 AutoContrast .6 0, Equalize .8 0 Equalize .6 0,
    Posterize .6 7 Posterize .6 6, Equalize .4 0 Solarize .2 4, Equalize .4 0 Rotate .8 8,
    Solarize .6 3 Equalize .6 0, Posterize .8 5 Equalize 1 0, Rotate .2 3 Solarize .6 8,
    Equalize .6 0 Posterize .4 6, Rotate .8 8 Color .4 0, Rotate .4 9 Equalize .6 0,
    Equalize 0 0 Equalize .8 0, Invert .6 0 Equalize 1 0, Color .6 4 Contrast 1 8,
    Rotate .8 8 Color 1 2, Color .8 8 Solarize .8 7, Sharpness .4 7 Invert .6 0,
    ShearX .6 5 Equalize 1 0, Color .4 0 Equalize .6 0, Equalize .4 0 Solarize .2 4,
    Solarize .6 5 AutoContrast .6 0, Invert .6 0 Equalize 1 0, Color .6 4 Contrast 1 8,
    Equalize .8 0 Equalize .6 0
"""


def _run(image: Any, *steps: _Step) -> Any:
    return _in_turn(steps)(_Picture(image)).finished()


def _crop_and_flip(size: Size, scale: Numbers, filter: str) -> _Step:
    crop = _geometry.resized_crop(_pair_of(size), scale, (3 / 4, 4 / 3), [filter])
    return _in_turn([crop, _geometry.flip(0.5, "horizontal")])


def _normalize(mean: Numbers, std: Numbers) -> _Step:
    return _in_turn([_colour.to_floats(255), _colour.normalize(mean, std)])


def _jitter(brightness: float, contrast: float, saturation: float, hue: float) -> _Step:
    a, b, c = ((max(1 - x, 0), 1 + x) if x else None for x in (brightness, contrast, saturation))
    return _colour.jitter(a, b, c, (-hue, hue) if hue else None)


def _timm_rand_augment(count: int, magnitude: float, std: float, filter: str, fill: Fill) -> _Step:
    operations = [
        _Operation(name, 0.5, magnitude, std, [filter], _fill_of(fill)) for name in _INCREASING
    ]
    return _in_turn([_one_of(operations)] * count)


def _in_layout(image: Any, layout: Layout) -> _Picture:
    if layout not in ("chw", "hwc"):
        raise ArgumentValueError(f"layout is {layout!r}; expected 'chw' or 'hwc'")
    return _Picture(image, dtype="float32", is_planar=layout == "chw")


def classify_train(
    image: Any,
    size: Size = 224,
    *,
    scale: Numbers = (0.08, 1),
    filter: str = "bilinear",
    mean: Numbers = MEAN,
    std: Numbers = STD,
) -> Any:
    """A random resized crop, a flip and normalizing, to float32 CHW."""
    return _run(image, _crop_and_flip(size, scale, filter), _normalize(mean, std))


def classify_eval(
    image: Any,
    size: Size = 224,
    *,
    shorter: int = 256,
    filter: str = "bilinear",
    mean: Numbers = MEAN,
    std: Numbers = STD,
) -> Any:
    """A resize of the shorter side, the centre and normalizing, to float32 CHW."""
    resized = replace(
        _Picture(image).then("image.resize", shorter=shorter, filter=filter),
        least=(shorter, shorter),
    )
    return _in_turn([_geometry.centre_crop(_pair_of(size)), _normalize(mean, std)])(
        resized
    ).finished()


def deit(
    image: Any,
    size: Size = 224,
    *,
    magnitude: float = 9,
    erasing: float = 0.25,
    mean: Numbers = MEAN,
    std: Numbers = STD,
) -> Any:
    """DeiT's training: a bicubic crop, a flip, RandAugment, normalizing and erasing by noise."""
    fill = [min(255, round(255 * part)) for part in mean]
    return _run(
        image,
        _crop_and_flip(size, (0.08, 1), "bicubic"),
        _timm_rand_augment(2, magnitude, 0.5, "bicubic", fill),
        _normalize(mean, std),
        _colour.erase(erasing, (0.02, 1 / 3), (0.3, 1 / 0.3), "noise"),
    )


def dino(
    image: Any,
    size: Size = 224,
    small_size: Size = 96,
    *,
    small_crops: int = 8,
    scale: Numbers = (0.4, 1),
    small_scale: Numbers = (0.05, 0.4),
    mean: Numbers = MEAN,
    std: Numbers = STD,
) -> tuple[Any, ...]:
    """DINO's multi-crop: two large crops and then the small ones, each float32 CHW."""

    def view(own_size: Size, own_scale: Numbers, blurring: float, solarizing: float) -> Any:
        return _run(
            image,
            _crop_and_flip(own_size, own_scale, "bicubic"),
            _sometimes(0.8, _jitter(0.4, 0.4, 0.2, 0.1)),
            _sometimes(0.2, _colour.gray(None)),
            _sometimes(blurring, _colour.drawn("image.blur", "radius", (0.1, 2))),
            _sometimes(solarizing, _colour.fixed("image.solarize", threshold=128)),
            _normalize(mean, std),
        )

    large = view(size, scale, 1, 0), view(size, scale, 0.1, 0.2)
    return (*large, *(view(small_size, small_scale, 0.5, 0) for _ in range(small_crops)))


def color_jitter(
    image: Any, brightness: float = 0, contrast: float = 0, saturation: float = 0, hue: float = 0
) -> Any:
    """torchvision's ColorJitter."""
    return _run(image, _jitter(brightness, contrast, saturation, hue))


def rand_augment(
    image: Any, count: int = 2, magnitude: int = 9, *, filter: str = "nearest", fill: Fill = 0
) -> Any:
    """torchvision's RandAugment. The magnitude is from 0 to 30."""
    if magnitude not in range(31):
        raise ArgumentValueError(f"rand_augment: magnitude is {magnitude!r}; expected 0 to 30")
    return _run(image, *[_Operations(31, filter, _fill_of(fill)).any_one(magnitude)] * count)


def timm_rand_augment(
    image: Any,
    count: int = 2,
    magnitude: float = 9,
    std: float = 0.5,
    *,
    filter: str = "bicubic",
    fill: Fill = (124, 116, 104),
) -> Any:
    """timm's rand-m9-mstd0.5-inc1. The magnitude is from 0 to 10."""
    return _run(image, _timm_rand_augment(count, magnitude, std, filter, fill))


def trivial_augment_wide(image: Any, *, filter: str = "nearest", fill: Fill = 0) -> Any:
    """torchvision's TrivialAugmentWide."""
    return _run(image, _Operations(31, filter, _fill_of(fill), is_wide=True).any_one(None))


def auto_augment(image: Any, *, filter: str = "nearest", fill: Fill = 0) -> Any:
    """torchvision's AutoAugment, with the policy for ImageNet."""
    pairs = [pair.split() for pair in _IMAGENET_POLICY.split(",")]
    policy = [[(w[at], float(w[at + 1]), int(w[at + 2])) for at in (0, 3)] for w in pairs]
    return _run(image, _Operations(10, filter, _fill_of(fill)).by_policy(policy))


def random_erasing(
    image: Any,
    p: float = 0.5,
    *,
    scale: Numbers = (0.02, 0.33),
    ratio: Numbers = (0.3, 3.3),
    value: Fill = 0,
    noise: bool = False,
    layout: Layout = "chw",
) -> Any:
    """torchvision's RandomErasing, by default on what a normalizing gives."""
    values = list(value) if isinstance(value, Sequence) else [value]
    return _colour.erase(p, scale, ratio, "noise" if noise else values)(
        _in_layout(image, layout)
    ).held


def mix(
    image: Any,
    label: Any,
    classes: int,
    *,
    mixup: float = 0.8,
    cutmix: float = 1.0,
    p: float = 1.0,
    smoothing: float = 0.1,
    layout: Layout = "chw",
) -> tuple[Any, Any]:
    """timm's Mixup or CutMix, with one draw for a batch. Returns the images and their soft labels.

    `mixup` and `cutmix` are the alphas, and 0 turns one off.
    """
    if not (ways := _timm_ways(mixup, cutmix, p, 0.5)):
        raise ArgumentValueError("mix: mixup and cutmix are both 0; expected one to be above 0")
    mixed = _Mixing(classes, ways, smoothing)(replace(_in_layout(image, layout), label=label))
    return mixed.held, mixed.label
