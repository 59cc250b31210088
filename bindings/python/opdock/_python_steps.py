"""Runs a library's transform itself, as a Python operator in a recipe."""

from dataclasses import replace
from typing import Any

from ._callbacks import python_op
from ._pictures import NotConvertible, Picture, Step
from ._values import need


def _apply(transform: Any, pixels: Any, is_tensor: bool) -> tuple[Any, bool]:
    """From HWC to HWC, and whether the result was a tensor."""
    import numpy

    if is_tensor:
        given = need("torch", "this transform").from_numpy(pixels.transpose(2, 0, 1).copy())
    else:
        pillow = need("PIL.Image", "this transform")
        given = pillow.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    made = transform(given)
    if getattr(made, "mode", None) in ("L", "RGB"):
        return numpy.atleast_3d(made), False
    if hasattr(made, "numpy") and made.ndim == 3:
        return made.numpy().transpose(1, 2, 0), True
    kind = (
        f"an image of mode {made.mode!r}"
        if isinstance(getattr(made, "mode", 0), str)
        else f"a {type(made).__name__}"
    )
    kind += f" of shape {tuple(made.shape)}" if hasattr(made, "shape") else ""
    raise NotConvertible(f"it returns {kind}; expected an L or RGB image, or a CHW tensor")


def in_python(transform: Any) -> Step:
    """It is tried once on a gray image, to learn what it returns."""

    def run(picture: Picture) -> Picture:
        import numpy

        picture = picture.plain()
        is_tensor = picture.is_tensor
        size = [max(side, 256) if side == 1 else side for side in picture.least]
        tried = numpy.full(
            (*size, picture.channels), 0.5 if picture.dtype != "uint8" else 128, picture.dtype
        )
        made, makes_tensor = _apply(transform, tried, is_tensor)
        operator = python_op(lambda pixels: _apply(transform, pixels, is_tensor)[0], arrays="numpy")
        held = operator(picture.held, device="cpu")
        changes = {"channels": made.shape[2], "dtype": str(made.dtype), "least": (1, 1)}
        return replace(picture, held=held, is_tensor=makes_tensor, **changes)

    return run
