"""The transforms that torchvision has for detection, as steps of a recipe."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import _colour_steps as colour
from . import _geometry_steps as geometry
from ._followers import call, sanitize
from ._foreign_steps import fill_for, filter_of
from ._pictures import NotConvertible, Picture, Step, branched, in_turn, sometimes


def _with_boxes(step: Step) -> Step:
    def run(picture: Picture) -> Picture:
        if "boxes" not in picture.followers:
            raise NotConvertible('it needs boxes; give inputs=("image", "boxes")')
        return step(picture.plain())

    return run


def _iou_crop(t: Any) -> Step:
    limits = {
        "scale": (t.min_scale, t.max_scale),
        "ratio": (t.min_aspect_ratio, t.max_aspect_ratio),
    }

    def run(picture: Picture) -> Picture:
        boxes = picture.followers["boxes"]
        box, inside = call(
            "random.iou_crop", picture.held, boxes, overlaps=t.options, trials=t.trials, **limits
        )
        followers = {**picture.followers, "boxes": inside}
        return replace(picture, followers=followers, least=(1, 1)).then("image.crop", box)

    return _with_boxes(run)


def _zoom_out(t: Any) -> Step:
    box = (
        "rows = int(height * r); columns = int(width * r); "
        "-int((rows - height) * at[1]), -int((columns - width) * at[0]), rows, columns"
    )

    def run(picture: Picture) -> Picture:
        drawn = {
            "r": geometry.uniform(picture, t.side_range),
            "at": picture.draw("uniform", count=2),
        }
        return geometry.window(picture, box, "fill", fill_for(picture, t.fill), **drawn)

    return sometimes(t.p, run)


def scale_jitter(t: Any) -> Step:
    formula = (
        f"r = min({t.target_size[1]} / height, {t.target_size[0]} / width) * scale; "
        "int(height * r), int(width * r)"
    )
    return lambda picture: geometry.resize_by(
        picture,
        formula,
        [filter_of(t.interpolation)],
        scale=geometry.uniform(picture, t.scale_range),
    )


def shortest_size(t: Any) -> Step:
    formula = f"r = pick(index, {', '.join(map(str, t.min_size))}) / min(height, width); "
    formula += f"r = min(r, {t.max_size} / max(height, width)); " if t.max_size else ""
    return lambda picture: geometry.resize_by(
        picture,
        f"{formula}int(height * r), int(width * r)",
        [filter_of(t.interpolation)],
        index=picture.draw("choice", count=len(t.min_size)),
    )


def random_size(t: Any) -> Step:
    formula = (
        f"a = {t.min_size} + more; b = int(a * max(height, width) / min(height, width)); "
        "pick(width <= height, a, b), pick(width <= height, b, a)"
    )
    return lambda picture: geometry.resize_by(
        picture,
        formula,
        [filter_of(t.interpolation)],
        more=picture.draw("choice", count=t.max_size - t.min_size),
    )


def _permute_channels(picture: Picture) -> Picture:
    return picture.then("image.channels", order=picture.draw("permutation", count=picture.channels))


def _photometric(t: Any) -> Step:
    """The contrast changes before or after the saturation and the hue."""

    def run(picture: Picture) -> Picture:
        picture = sometimes(t.p, colour.drawn("image.brightness", "factor", t.brightness))(picture)
        drawn = {"applies": picture.draw("coin", p=t.p), "first": picture.draw("coin", p=0.5)}

        def contrast(when: str) -> Step:
            steps = [None, colour.drawn("image.contrast", "factor", t.contrast)]
            return lambda own: branched(
                own, own.compute(f"applies * {when}", "int32", **drawn), steps
            )

        colours = [
            colour.drawn("image.saturation", "factor", t.saturation),
            colour.shifted_hue(t.hue),
        ]
        steps = [
            contrast("first"),
            *(sometimes(t.p, step) for step in colours),
            contrast("(1 - first)"),
        ]
        return in_turn([*steps, sometimes(t.p, _permute_channels)])(picture)

    return run


def _sanitize(t: Any) -> Step:
    limits = {"min_size": t.min_size, "min_area": t.min_area}
    has_labels = t.labels_getter is not None
    return _with_boxes(
        lambda picture: replace(
            picture, followers=sanitize(picture.followers, picture.held, has_labels, **limits)
        )
    )


def _clamp(t: Any) -> Step:
    def run(picture: Picture) -> Picture:
        boxes = call("boxes.clip", picture.followers["boxes"], picture.held)
        return replace(picture, followers={**picture.followers, "boxes": boxes})

    return _with_boxes(run) if t.clamping_mode is not None else in_turn([])


def _convert(t: Any) -> Step:
    name = str(getattr(t.format, "value", t.format)).lower()
    if name not in ("xyxy", "xywh", "cxcywh"):
        raise NotConvertible(f"its format is {name.upper()}; expected XYXY, XYWH or CXCYWH")
    return lambda picture: replace(picture, box_format=name)


STEPS: dict[str, Callable[[Any], Step]] = {
    "RandomIoUCrop": _iou_crop,
    "RandomZoomOut": _zoom_out,
    "RandomPhotometricDistort": _photometric,
    "RandomChannelPermutation": lambda t: _permute_channels,
    "SanitizeBoundingBoxes": _sanitize,
    "ClampBoundingBoxes": _clamp,
    "ConvertBoundingBoxFormat": _convert,
}
