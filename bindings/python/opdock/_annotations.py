"""Boxes, labels and masks as datasets give them, for a graph that moves them with an image."""

from collections.abc import Sequence
from typing import Any

from ._errors import ArgumentValueError
from ._values import dtype_name, numpy_dtype

NAMES = ("image", "boxes", "labels", "mask")


def _is_listed(name: str, value: Any) -> bool:
    """Whether it is an annotation that came as a list, and not as an array."""
    return name in NAMES[1:] and isinstance(value, list | tuple)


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
    if not _is_listed(name, value):
        return value
    try:
        if name == "boxes":
            return numpy.asarray(value, numpy.float64) if value else numpy.zeros((0, 4))
        if name == "mask":
            return numpy.asarray(value) if value else numpy.zeros((0, 0, 0), numpy.uint8)
        return numpy.asarray(value, None if value else numpy.int64)
    except (TypeError, ValueError):
        return value  # the call then says what is wrong, and in which sample


def _of_batch(name: str, given: Sequence[Any]) -> list[Any]:
    """An empty list takes the dtype of the other samples, as it does in a loader."""
    values = [of_sample(name, one) for one in given]
    lacks = [_is_listed(name, one) and not one for one in given]
    others = (value for value, is_empty in zip(values, lacks, strict=True) if not is_empty)
    dtype = dtype_name(getattr(next(others, None), "dtype", None)) if any(lacks) else None
    return [
        value.astype(numpy_dtype(dtype)) if is_empty and dtype else value
        for value, is_empty in zip(values, lacks, strict=True)
    ]


def of_call(names: Sequence[str], values: Sequence[Any]) -> tuple[Any, ...]:
    """The image tells whether a list is a batch."""
    is_batch = isinstance(values[names.index("image")], list | tuple)
    return tuple(
        _of_batch(name, value)
        if is_batch and isinstance(value, list | tuple)
        else of_sample(name, value)
        for name, value in zip(names, values, strict=True)
    )
