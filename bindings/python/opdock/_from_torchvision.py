"""torchvision's transforms, v1 and v2, as steps of a recipe."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

from . import _colour_steps as colour
from . import _detection_steps as detection
from . import _geometry_steps as geometry
from ._foreign_steps import border_of, entry_for, fill_for, filter_of, pair_of
from ._mixing import Mixing
from ._pictures import NotConvertible, Picture, Step, call, in_turn, one_of, shuffled, sometimes
from ._torchvision_policies import Operations

Convert = Callable[[Any], Step]  # for the parts of a container


def _is_v2(t: Any) -> bool:
    return ".v2" in type(t).__module__


def _mask_filter(t: Any, function: str) -> str:
    """Which of torchvision's functions heed NEAREST_EXACT for a mask depends on its release."""
    if getattr(t.interpolation, "value", t.interpolation) != "nearest-exact":
        return "floor"
    from torchvision.transforms.v2 import functional

    is_heeded = "interpolation" in signature(getattr(functional, function)).parameters
    return "nearest" if is_heeded else "floor"


def _on_any(t: Any, step: Step, on_masks: str = "resize_mask") -> Step:
    """A resize, which on a tensor is the library's own."""

    def run(picture: Picture) -> Picture:
        picture = replace(picture, mask_filter=_mask_filter(t, on_masks))
        if not picture.is_tensor:
            return step(picture)
        if filter_of(t.interpolation) not in ("bilinear", "bicubic") or not t.antialias:
            raise NotConvertible(
                "on a tensor, only bilinear and bicubic with antialias=True are like Pillow's; "
                "move it before the step that makes a tensor"
            )
        return step(picture) if _is_v2(t) else picture.in_floats(step)

    return run


def _resize(t: Any) -> Step:
    name = filter_of(t.interpolation)
    size = [t.size] if isinstance(t.size, int) else t.size
    sides = "short = min(height, width); long = max(height, width); "
    turned = "pick(width <= height, a, b), pick(width <= height, b, a)"

    def run(picture: Picture) -> Picture:
        if size is not None and len(size) == 2:
            return geometry.resize(picture, pair_of(size), [name])
        if t.max_size is None:
            made = picture.then("image.resize", shorter=size[0], filter=name)
            return replace(made, least=pair_of(size))
        formula = "a = int(most * short / long); b = most; "
        if size is not None:
            formula = f"a = {size[0]}; b = int(a * long / short); "
            formula += "a = pick(b > most, a, int(most * a / b)); b = min(b, most); "
        return geometry.resize_by(picture, sides + formula + turned, [name], most=t.max_size)

    return _on_any(t, run)


def _resized_crop(t: Any) -> Step:
    step = geometry.resized_crop(pair_of(t.size), t.scale, t.ratio, [filter_of(t.interpolation)])
    return _on_any(t, step, "resized_crop_mask")


def _sides(padding: Any) -> list[int]:
    given = [padding or 0] if padding is None or isinstance(padding, int) else list(padding)
    return [int(side) for side in given] * (4 // len(given))


def _pad(t: Any) -> Step:
    def run(picture: Picture) -> Picture:
        fill = fill_for(picture, t.fill)
        return geometry.pad(_sides(t.padding), border_of(t.padding_mode), fill)(picture)

    return run


def _random_crop(t: Any) -> Step:
    sides, border = _sides(t.padding), border_of(t.padding_mode)
    if _is_v2(t):
        sides = [sides[at] for at in (0, 2, 1, 3)]

    def run(picture: Picture) -> Picture:
        fill, own = fill_for(picture, t.fill), sides
        # The first version mirrors what it has padded already.
        if min(sides) < 0 or (any(sides) and t.pad_if_needed and not _is_v2(t)):
            picture, own = geometry.pad(sides, border, fill)(picture), [0] * 4
        return geometry.random_crop(pair_of(t.size), own, t.pad_if_needed, border, fill)(picture)

    return run


def _warping(t: Any) -> dict[str, Any]:
    """Only Pillow's images are warped."""
    return {"filter": filter_of(t.interpolation), "fill": fill_for(Picture(None), t.fill)}


def _affine(t: Any) -> Step:
    (across, down), shear = t.translate or (0, 0), [*(t.shear or ()), 0, 0, 0, 0]
    ranges = {"angle": t.degrees, "move_x": (-across, across), "move_y": (-down, down)}
    ranges |= {"scale": t.scale or (1, 1), "shear_x": shear[:2], "shear_y": shear[2:4]}
    return geometry.affine(ranges, t.center, _is_v2(t), **_warping(t))


def _blur(t: Any) -> Step:
    if max(t.kernel_size) > 63:
        raise NotConvertible(f"its kernel_size is {t.kernel_size}; expected at most 63")
    return colour.drawn("image.smooth", "sigma", t.sigma, size=tuple(t.kernel_size)[::-1])


def _erasing(t: Any) -> Step:
    value = [t.value] if isinstance(t.value, int | float) else t.value
    is_noise = value is None or isinstance(value, str)
    return colour.erase(t.p, t.scale, t.ratio, "noise" if is_noise else [float(x) for x in value])


def _operations(t: Any, bins: int, is_wide: bool = False) -> Operations:
    return Operations(bins, is_wide=is_wide, is_v2=_is_v2(t), **_warping(t))


def to_tensor(picture: Picture) -> Picture:
    return replace(picture, is_tensor=True)


def _to_pillow(t: Any) -> Step:
    def run(picture: Picture) -> Picture:
        own = "L" if picture.channels == 1 else "RGB"
        if picture.dtype != "uint8" or t.mode not in (None, own):
            raise NotConvertible(
                f"it makes mode {t.mode!r} of {picture.dtype}; expected the mode that uint8 has"
            )
        return replace(picture.plain(), is_tensor=False, is_tv_image=False)

    return run


def _to_dtype(dtype: Any, scales: bool) -> Step:
    by_kind = dtype if isinstance(dtype, dict) else {}
    dtype = entry_for(by_kind, "Image", "Tensor") if by_kind else dtype
    name = str(dtype).removeprefix("torch.")

    def run(picture: Picture) -> Picture:
        if (
            "boxes" in picture.followers
            and str(entry_for(by_kind, "BoundingBoxes") or "torch.float32") != "torch.float32"
        ):
            raise NotConvertible("it converts the boxes, which are float32")
        if "mask" in picture.followers and (of_mask := entry_for(by_kind, "Mask")):
            mask = call("core.cast", picture.followers["mask"], dtype=of_mask)
            picture = replace(picture, followers={**picture.followers, "mask": mask})
        if not picture.is_tensor or dtype is None or name == picture.dtype:
            return picture
        if (picture.dtype, name) == ("uint8", "float32"):
            return colour.to_floats(255 if scales else 1)(picture)
        if picture.dtype != "float32" or name not in ("float16", "bfloat16"):
            raise NotConvertible(f"it converts {picture.dtype} to {name}")
        own = picture.real("chw")
        return replace(own, held=call("core.cast", own.held, dtype=name), dtype=name)

    return run


def mixing_of(choices: list[Any], weights: list[float]) -> Mixing | None:
    """Unless they are all MixUp or CutMix."""
    if not all(find(t) is not None and type(t).__name__ in ("MixUp", "CutMix") for t in choices):
        return None
    classes = {t.num_classes for t in choices}
    if len(classes) != 1 or None in classes:
        raise NotConvertible(
            f"its num_classes is {' or '.join(map(str, classes))}; expected one number"
        )
    ways = [
        (p, type(t).__name__ == "CutMix", t.alpha) for t, p in zip(choices, weights, strict=True)
    ]
    return Mixing(classes.pop(), ways, is_timms=False)


def _choice(t: Any, convert: Convert) -> Step:
    parts = list(t.transforms)
    weights = [float(p) for p in t.p or [1] * len(parts)]
    mixing = mixing_of(parts, [weight / sum(weights) for weight in weights])
    return mixing or one_of([convert(part) for part in parts], weights)


def _apply(t: Any, convert: Convert) -> Step:
    steps = [convert(part) for part in t.transforms]
    if len(steps) == 1 and isinstance(mixing := steps[0], Mixing):
        return replace(mixing, ways=[(t.p * p, cuts, alpha) for p, cuts, alpha in mixing.ways])
    return sometimes(t.p, in_turn(steps))


_CONTAINERS: dict[str, Callable[[Any, Convert], Step]] = {
    "Compose": lambda t, convert: in_turn([convert(part) for part in t.transforms]),
    "RandomApply": _apply,
    "RandomChoice": _choice,
    "RandomOrder": lambda t, convert: shuffled([convert(part) for part in t.transforms]),
}

_STEPS: dict[str, Callable[[Any], Any]] = {
    "Resize": _resize,
    "RandomResizedCrop": _resized_crop,
    "ScaleJitter": lambda t: _on_any(t, detection.scale_jitter(t)),
    "RandomShortestSize": lambda t: _on_any(t, detection.shortest_size(t)),
    "RandomResize": lambda t: _on_any(t, detection.random_size(t)),
    **detection.STEPS,
    "CenterCrop": lambda t: geometry.centre_crop(pair_of(t.size)),
    "RandomCrop": _random_crop,
    "Pad": _pad,
    "RandomHorizontalFlip": lambda t: geometry.flip(t.p, "horizontal"),
    "RandomVerticalFlip": lambda t: geometry.flip(t.p, "vertical"),
    "RandomRotation": lambda t: geometry.rotation(
        t.degrees, expand=bool(t.expand), center=t.center, **_warping(t)
    ),
    "RandomAffine": _affine,
    "RandomPerspective": lambda t: sometimes(
        t.p, geometry.perspective(t.distortion_scale, **_warping(t))
    ),
    "ColorJitter": lambda t: colour.jitter(t.brightness, t.contrast, t.saturation, t.hue),
    "Grayscale": lambda t: colour.gray(t.num_output_channels),
    "RandomGrayscale": lambda t: sometimes(t.p, colour.gray(None)),
    "RGB": lambda t: colour.with_colours,
    "GaussianBlur": _blur,
    "RandomInvert": lambda t: sometimes(t.p, colour.fixed("image.invert")),
    "RandomPosterize": lambda t: sometimes(t.p, colour.fixed("image.posterize", bits=t.bits)),
    "RandomSolarize": lambda t: sometimes(
        t.p, colour.fixed("image.solarize", threshold=t.threshold)
    ),
    "RandomAdjustSharpness": lambda t: sometimes(
        t.p, colour.fixed("image.sharpness", factor=t.sharpness_factor)
    ),
    "RandomAutocontrast": lambda t: sometimes(t.p, colour.fixed("image.autocontrast")),
    "RandomEqualize": lambda t: sometimes(t.p, colour.fixed("image.equalize")),
    "RandAugment": lambda t: in_turn(
        [_operations(t, t.num_magnitude_bins).any_one(t.magnitude)] * t.num_ops
    ),
    "TrivialAugmentWide": lambda t: _operations(t, t.num_magnitude_bins, True).any_one(None),
    "AutoAugment": lambda t: _operations(t, 10).by_policy(t._policies if _is_v2(t) else t.policies),
    "RandomErasing": _erasing,
    "MixUp": lambda t: mixing_of([t], [1]),
    "CutMix": lambda t: mixing_of([t], [1]),
    "ToTensor": lambda t: colour.to_floats(255),
    "PILToTensor": lambda t: to_tensor,
    "ToImage": lambda t: partial(replace, is_tensor=True, is_tv_image=True),
    "ToPureTensor": lambda t: partial(replace, is_tv_image=False),
    "Identity": lambda t: in_turn([]),
    "ToPILImage": _to_pillow,
    "ToDtype": lambda t: _to_dtype(t.dtype, t.scale),
    "ConvertImageDtype": lambda t: _to_dtype(t.dtype, True),
    "Normalize": lambda t: colour.normalize(_numbers(t.mean), _numbers(t.std)),
}


def _numbers(given: Any) -> list[float]:
    given = given.tolist() if hasattr(given, "tolist") else given
    return [given] if isinstance(given, int | float) else list(given)


def parts_of_preset(t: Any) -> list[Any]:
    """What `weights.transforms()` of a classifier does."""
    from torchvision import transforms

    return [
        transforms.Resize(t.resize_size, t.interpolation, antialias=t.antialias),
        transforms.CenterCrop(t.crop_size),
        transforms.ToTensor(),
        transforms.Normalize(t.mean, t.std),
    ]


def find(t: Any) -> Callable[[Convert], Step] | None:
    """The conversion of exactly that class, if it is one of the library's."""
    name = type(t).__name__
    if not type(t).__module__.startswith("torchvision.transforms."):
        return None
    if name in _CONTAINERS:
        return lambda convert: _CONTAINERS[name](t, convert)
    return (lambda _: _STEPS[name](t)) if name in _STEPS else None
