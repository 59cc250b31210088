"""Boxes, labels and masks, which follow an image through a recipe."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from . import _ops
from ._switch import switch

# By name. A mask is NHW1 meanwhile, and "kept" has the indices of the boxes that are left.
Followers = Mapping[str, Any]
# For a graph that takes files.
Decode = Callable[..., Any] | None


class Fill(list[float]):
    """An image's, with that of its mask."""

    mask: float = 0


def call(name: str, *inputs: Any, **attributes: Any) -> Any:
    return _ops.op(name)(*inputs, **attributes)


def _mask_from(given: Any, image: Any, boxes: Any, decode: Decode) -> Any:
    if decode:
        is_file = call("core.formula", given, formula="rank == 1", dtype="int32")
        given = switch(is_file, [None, lambda file: decode(file, mode="indices")], given)
    return given, call("image.masks_in", given, image, boxes)


def begin(given: Mapping[str, Any], image: Any, decode: Decode) -> tuple[Followers, Any]:
    """Checks them. Also returns the mask as it came."""
    followers, original = {name: given[name] for name in given if name != "image"}, None
    if "boxes" in followers:
        followers["boxes"] = call("boxes.convert", given["boxes"])
    if "mask" in followers:
        original, followers["mask"] = _mask_from(
            given["mask"], image, followers.get("boxes"), decode
        )
    if "boxes" in followers and followers.keys() & {"labels", "mask"}:
        points = call("boxes.transform", followers["boxes"], matrix=(0, 0, 0, 0, 0, 0))
        keep_all = partial(call, "boxes.keep", points, min_size=0, min_area=0)
        if "labels" in followers:  # which checks their count
            followers["labels"] = keep_all(followers["labels"])[1]
        if "mask" in followers:
            followers["kept"] = keep_all()[1]
    return followers, original


def end(followers: Followers, original_mask: Any, box_format: str) -> dict[str, Any]:
    results = dict(followers)
    if "mask" in results:
        results["mask"] = call(
            "image.masks_out", results["mask"], original_mask, results.get("kept")
        )
    if "boxes" in results and box_format != "xyxy":
        results["boxes"] = call("boxes.convert", results["boxes"], target=box_format)
    return results


def _matrix_of(
    name: str, before: Any, after: Any, inputs: Sequence[Any], given: dict[str, Any]
) -> Any:
    if name == "warp":
        return given["matrix"]
    if name == "flip":
        step = "flip" if given["axis"] == "horizontal" else "flip_vertical"
        return call("points.matrix", before, after, None, *inputs, step=step)
    own = {key: given[key] for key in ("angle", "center", "rounding") if key in given}
    return call(
        "points.matrix", before, after, *inputs, step=name.replace("window", "resize"), **own
    )


def follow(
    followers: Followers,
    operator: str,
    before: Any,
    after: Any,
    inputs: Sequence[Any],
    attributes: dict[str, Any],
    mask_filter: str,
) -> Followers:
    """After the image has gone through an operator."""
    name, moved = operator.removeprefix("image."), dict(followers)
    if name not in ("resize", "crop", "flip", "window", "warp", "rotate"):
        return followers
    if "boxes" in moved:
        matrix = _matrix_of(name, before, after, inputs, attributes)
        is_clipped = name not in ("resize", "flip") or (name == "resize" and len(inputs) > 0)
        canvas = after if is_clipped else None
        moved["boxes"] = call(
            "boxes.transform", moved["boxes"], canvas, matrix=matrix, inverse=True
        )
    if "mask" in moved:
        own = {
            "filter": mask_filter if name == "resize" else "nearest",
            "fill": getattr(attributes.get("fill"), "mask", 0),
        }
        changed = {key: own.get(key, value) for key, value in attributes.items()}
        moved["mask"] = call(operator, moved["mask"], *inputs, **changed)
    return moved


def sanitize(followers: Followers, image: Any, has_labels: bool, **limits: float) -> Followers:
    kept = dict(followers)
    kept["boxes"] = call("boxes.keep", followers["boxes"], None, image, **limits)[0]
    for name in ["kept", "labels"][: 1 + has_labels]:
        if name in followers:
            kept[name] = call("boxes.keep", followers["boxes"], followers[name], image, **limits)[1]
    return kept
