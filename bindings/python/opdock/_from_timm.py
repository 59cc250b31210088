"""timm's transforms, as steps of a recipe."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import _colour_steps as colour
from . import _geometry_steps as geometry
from ._foreign_steps import border_of, fill_of, filters_of, pair_of
from ._from_torchvision import Convert, to_tensor
from ._mixing import Mixing, timm_ways
from ._pictures import NotConvertible, Picture, Step, in_turn, one_of, shuffled, sometimes
from ._timm_policies import Operation, aug_mix


def _on_pillows(step: Step) -> Step:
    def run(picture: Picture) -> Picture:
        if picture.is_tensor:
            raise NotConvertible("it comes after the step that makes a tensor; move it before that")
        return step(picture)

    return run


def _operation(t: Any) -> Operation:
    library = sys.modules[type(t).__module__]
    is_own = type(t).__name__ == "AugmentOp" and library.__name__.startswith("timm.")
    if not is_own or (t.aug_fn, t.level_fn) != (
        library.NAME_TO_OP.get(t.name),
        library.LEVEL_TO_ARG.get(t.name),
    ):
        raise NotConvertible(
            f"its operation {getattr(t, 'name', type(t).__name__)!r} is not timm's own"
        )
    fill = t.kwargs["fillcolor"]
    return Operation(
        t.name,
        t.prob,
        t.magnitude,
        t.magnitude_std,
        filters_of(t.kwargs["resample"]),
        # Pillow takes one number for red, and for more a packed colour.
        fill_of([fill % 256, fill // 256 % 256, fill // 65536] if isinstance(fill, int) else fill),
        t.magnitude_max or 10,
        t.hparams.get("translate_const", 0),
        t.hparams.get("translate_pct", 0.45),
    )


def _rand_augment(t: Any) -> Step:
    operations = [_operation(one) for one in t.ops]
    if t.choice_weights is None:
        return in_turn([one_of(operations)] * t.num_layers)
    return shuffled(operations, t.num_layers, [float(weight) for weight in t.choice_weights])


def _keep_ratio(t: Any) -> Step:
    rows, columns = pair_of(t.size)
    formula = (
        f"a = height / {rows}; b = width / {columns}; "
        "ratio = max(a, b) * longest + min(a, b) * (1 - longest); "
        f"f = pick(scales, 1, {'1 / sqrt(scale)' if t.random_scale_area else 'scale'}); "
        "g = pick(stretches, 1, sqrt(exp(stretch))); "
        "round(height * (f / g) / ratio), round(width * (f * g) / ratio)"
    )

    def run(picture: Picture) -> Picture:
        values: dict[str, Any] = {"scales": 0, "scale": 1, "stretches": 0, "stretch": 0}
        if t.random_scale_prob > 0:
            values["scales"] = picture.draw("coin", p=t.random_scale_prob)
            values["scale"] = geometry.uniform(picture, t.random_scale_range)
        if t.random_aspect_prob > 0:
            values["stretches"] = picture.draw("coin", p=t.random_aspect_prob)
            values["stretch"] = geometry.uniform(
                picture, [math.log(x) for x in t.random_aspect_range]
            )
        return geometry.resize_by(
            picture, formula, filters_of(t.interpolation), longest=t.longest, **values
        )

    return _on_pillows(run)


def _crop_or_pad(t: Any) -> Step:
    size = pair_of(t.size)
    box = (
        "down = height - rows; across = width - columns; "
        "floor(at[0] * (abs(down) + 1)) * (1 - 2 * (down < 0)), "
        "floor(at[1] * (abs(across) + 1)) * (1 - 2 * (across < 0)), rows, columns"
    )

    def run(picture: Picture) -> Picture:
        values = {"at": picture.draw("uniform", count=2), "rows": size[0], "columns": size[1]}
        made = geometry.window(picture, box, border_of(t.padding_mode), fill_of(t.fill), **values)
        return replace(made, least=size)

    return _on_pillows(run)


def _erasing(t: Any) -> Step:
    scale, ratio = (t.min_area, t.max_area), [math.exp(x) for x in t.log_aspect_ratio]
    value = "noise" if t.per_pixel else ("colour" if t.rand_color else [0.0])
    if t.max_count == t.min_count == 1:
        return colour.erase(min(t.probability, 1), scale, ratio, value)
    counts = range(t.min_count, t.max_count + 1)
    return sometimes(t.probability, colour.erase_several(counts, scale, ratio, value))


def _mixup(t: Any) -> Step:
    draws = {"batch": "first", "elem": "own", "pair": "pair"}.get(t.mode)
    if draws is None or getattr(t, "multi_label", False):
        raise NotConvertible(
            f"its mode is {t.mode!r}" if draws is None else "it has multi_label=True"
        )
    ways = timm_ways(t.mixup_alpha, t.cutmix_alpha, t.mix_prob * t.mixup_enabled, t.switch_prob)
    if not ways:
        raise NotConvertible("its mixup_alpha and its cutmix_alpha are both 0")
    return Mixing(
        t.num_classes, ways, t.label_smoothing, True, draws, t.cutmix_minmax, t.correct_lam
    )


def _to_floats(picture: Picture) -> Picture:
    return picture if picture.is_tensor else colour.to_floats(255)(picture)


_STEPS: dict[str, Callable[[Any], Step]] = {
    "RandomResizedCropAndInterpolation": lambda t: _on_pillows(
        geometry.resized_crop(pair_of(t.size), t.scale, t.ratio, filters_of(t.interpolation))
    ),
    "ResizeKeepRatio": _keep_ratio,
    "CenterCropOrPad": lambda t: _on_pillows(
        geometry.centre_crop(pair_of(t.size), border_of(t.padding_mode), fill_of(t.fill))
    ),
    "RandomCropOrPad": _crop_or_pad,
    "TrimBorder": lambda t: geometry.pad([-t.border_size] * 4, "fill", [0]),
    "RandAugment": _rand_augment,
    "AutoAugment": lambda t: one_of(
        [in_turn([_operation(one) for one in pair]) for pair in t.policy]
    ),
    "AugMixAugment": lambda t: aug_mix(
        [_operation(one) for one in t.ops], t.alpha, t.width, t.depth, t.blended
    ),
    "AugmentOp": _operation,
    "RandomErasing": _erasing,
    "Mixup": _mixup,
    "MaybeToTensor": lambda t: _to_floats,
    "MaybePILToTensor": lambda t: to_tensor,
    "ToNumpy": lambda t: to_tensor,
}


def find(t: Any) -> Callable[[Convert], Step] | None:
    """The conversion of exactly that class, if it is one of the library's."""
    make = _STEPS.get(type(t).__name__) if type(t).__module__.startswith("timm.data.") else None
    return (lambda _: make(t)) if make else None
