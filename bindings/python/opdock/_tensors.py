"""What `Tensor` does with NumPy's help: printing, indexing and the array interface."""

from typing import Any

from . import _native
from ._errors import ArgumentTypeError, MissingLibraryError
from ._values import NOT_IN_NUMPY


def describe(tensor: _native.Tensor) -> str:
    import numpy

    start = "opdock.Tensor("
    facts = f"shape={tensor.shape}, dtype='{tensor.dtype}', device='{tensor.device}')"
    try:
        values = numpy.array2string(tensor.numpy(), separator=", ", prefix=start)
    except (ArgumentTypeError, MissingLibraryError):  # NumPy lacks the dtype
        return start + facts
    return f"{start}{values}, {facts}"


def index(tensor: _native.Tensor, key: Any) -> _native.Tensor:
    """Integers, slices, None and ... give a view. Lists and arrays give a copy."""
    import numpy

    parts = key if isinstance(key, tuple) else (key,)
    plain = (int, numpy.integer, slice, type(None), type(...))
    if not all(isinstance(part, plain) and not isinstance(part, bool) for part in parts):
        return _native.from_dlpack(numpy.asarray(tensor.numpy()[key])).to(tensor.device)
    # An array of that layout, whose elements are never read.
    layout = numpy.lib.stride_tricks.as_strided(numpy.empty(1, "u1"), tensor.shape, tensor.strides)
    part = layout[parts if ... in parts else (*parts, ...)]
    offset = part.ctypes.data - layout.ctypes.data if part.size else 0
    return _native.part_of(tensor, part.shape, part.strides, offset)


def array_interface(tensor: _native.Tensor) -> dict[str, Any]:
    """It has strides even for a compact tensor, so that Pillow asks for `tobytes`."""
    if tensor.dtype in NOT_IN_NUMPY:
        raise AttributeError(f"a {tensor.dtype} tensor has no __array_interface__")
    array = tensor.numpy()
    interface = array.__array_interface__ | {"strides": array.strides}
    return interface if tensor.device == "cpu" else interface | {"data": array}
