"""Boxes, labels and masks as datasets give them, for a graph that moves them with an image."""

from collections.abc import Sequence
from typing import Any

from ._errors import ArgumentValueError

NAMES = ("image", "boxes", "labels", "mask")


def of_sample(name: str, value: Any) -> Any:
    """Lists get one dtype whatever their numbers are, so that all samples of a batch agree."""
    import numpy

    if name == "mask" and getattr(value, "mode", None) == "P":
        return numpy.asarray(value)
    if (
        name == "boxes"
        and (form := getattr(getattr(value, "format", None), "name", "XYXY")) != "XYXY"
    ):
        raise ArgumentValueError(
            f"the boxes are {form}; expected XYXY. Convert them in the dataset, with "
            "torchvision.ops.box_convert"
        )
    if name not in ("boxes", "labels") or not isinstance(value, list | tuple):
        return value
    try:
        if name == "boxes":
            return numpy.asarray(value, numpy.float64) if value else numpy.zeros((0, 4))
        return numpy.asarray(value, None if value else numpy.int64)
    except (TypeError, ValueError):
        return value  # the call then says what is wrong, and in which sample


def of_call(names: Sequence[str], values: Sequence[Any]) -> tuple[Any, ...]:
    """The image tells whether a list is a batch."""
    is_batch = isinstance(values[names.index("image")], list | tuple)
    return tuple(
        [of_sample(name, one) for one in value]
        if is_batch and isinstance(value, list | tuple)
        else of_sample(name, value)
        for name, value in zip(names, values, strict=True)
    )
