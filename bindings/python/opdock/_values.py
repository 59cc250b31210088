"""Reads the values that are not plain enough for the native code to read itself."""

import enum
import importlib
import operator
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from . import _native
from ._errors import ArgumentTypeError, ArgumentValueError, MissingLibraryError


class Spec(NamedTuple):
    """The shape and the dtype's name of a tensor that may not exist yet."""

    shape: tuple[int, ...]
    dtype: str


def need(module: str, purpose: str) -> Any:
    """Imports an optional library. Unlike sys.modules, it waits for an import that is under way."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        message = f"{purpose} needs {module}, which cannot be imported: {error}"
        raise MissingLibraryError(message) from error


NOT_IN_NUMPY = ("bfloat16", "float8_e4m3fn", "float8_e5m2")


def numpy_dtype(name: str) -> Any:
    """Something that NumPy takes for that dtype."""
    return getattr(need("ml_dtypes", f"{name} in NumPy"), name) if name in NOT_IN_NUMPY else name


def dtype_name(dtype: Any) -> str | None:
    """The name of any library's dtype or scalar type, or None if it is neither."""
    kind = type(dtype)
    if isinstance(dtype, str):
        return dtype
    if (kind.__module__, kind.__name__) == ("torch", "dtype"):
        return str(dtype).removeprefix("torch.")
    import numpy

    if isinstance(dtype, type | numpy.dtype):
        found = numpy.dtype(dtype)
        return None if found.hasobject else str(found.name)
    return None


def plain_value(value: Any) -> Any:
    """An attribute as numbers and strings; as it is, where it cannot be."""
    if isinstance(value, enum.Enum):
        return plain_value(value.value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if (name := dtype_name(value)) is not None:
        return name
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return [item.tolist() if hasattr(item, "tolist") else item for item in value]
    return operator.index(value) if hasattr(value, "__index__") else value


def spec_parts(shape: Any, dtype: Any) -> Spec:
    """Checks a shape, which may be one integer, and a dtype."""
    try:
        extents = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    except TypeError:
        raise ArgumentTypeError(f"the shape is {shape!r}; expected integers") from None
    if not all(0 <= extent < 1 << 63 for extent in extents):
        raise ArgumentValueError(f"the shape is {extents}; expected extents from 0 to 2^63 - 1")
    name = dtype_name(dtype)
    if name is None:
        raise ArgumentTypeError(f"the dtype is {dtype!r}; expected one such as 'uint8'")
    return Spec(extents, name)


def device_name(device: Any) -> str:
    """The name of a device of PyTorch, CuPy or JAX."""
    library = type(device).__module__.partition(".")[0]
    if library == "torch" and hasattr(device, "index"):
        is_current = device.type == "cuda" and device.index is None
        return f"cuda:{sys.modules['torch'].cuda.current_device()}" if is_current else str(device)
    if library == "cupy" and hasattr(device, "id"):
        return f"cuda:{device.id}"
    if library == "jaxlib" and hasattr(device, "platform"):
        return "cpu" if device.platform == "cpu" else f"cuda:{device.local_hardware_id}"
    raise ArgumentTypeError(f"the device is {device!r}; expected a name such as 'cuda:0'")


def stream_parts(stream: Any) -> tuple[int, str | None]:
    """The handle of any library's stream, and its device where the stream says."""
    if isinstance(stream, int) and not isinstance(stream, bool):
        return int(stream), getattr(stream, "device", None)
    if hasattr(stream, "cuda_stream"):
        return stream.cuda_stream, device_name(stream.device)
    if protocol := getattr(stream, "__cuda_stream__", None):
        return (protocol() if callable(protocol) else protocol)[1], None
    if hasattr(stream, "ptr") and hasattr(stream, "device_id"):
        return stream.ptr, None
    raise ArgumentTypeError(
        f"stream is of type {type(stream).__name__}; expected a stream or its handle"
    )


def _numbers_as(value: Any, dtypes: list[str]) -> Any:
    """Python's numbers in the first of the dtypes that holds them, or else in NumPy's choice."""
    import numpy

    array = numpy.asarray(value)
    if array.dtype.name in dtypes or array.dtype.kind not in "biuf":
        return array
    for name in dtypes:
        if name in NOT_IN_NUMPY or numpy.dtype(name).kind in "fc":
            return array.astype(numpy_dtype(name))
        with numpy.errstate(invalid="ignore"):
            if array.dtype.kind != "f" and (array.astype(name) == array).all():
                return array.astype(name)
    return array


def as_numpy(value: Any, dtypes: list[str]) -> tuple[Any, bool] | None:
    """An array for what does not speak DLPack, and whether it is a copy; or None."""
    import numpy

    if isinstance(value, numpy.generic):
        return numpy.asarray(value), True
    if isinstance(value, int | float | complex | list | tuple):
        return _numbers_as(value, dtypes), True
    try:
        return numpy.asarray(memoryview(value)), False
    except TypeError:
        pass
    image = getattr(sys.modules.get("PIL.Image"), "Image", ())  # its import may be under way
    if isinstance(value, image) and value.mode in ("P", "PA", "CMYK"):
        raise ArgumentTypeError(
            f"its mode is {value.mode!r}; use convert('RGB'), or numpy.asarray for its raw values"
        )
    if hasattr(value, "__array_interface__") or hasattr(value, "__array__"):
        array = numpy.asarray(value)
        return array, array.base is None or isinstance(array.base, bytes)
    return None


def as_plain_numpy(array: Any) -> Any:
    """A compact copy in this machine's byte order."""
    return array.astype(array.dtype.newbyteorder("="), order="C", subok=False)


def view_as(bits: Any, dtype: str) -> Any:
    return bits.view(numpy_dtype(dtype))


def rebuild_tensor(data: bytes, shape: tuple[int, ...], dtype: str, device: str) -> _native.Tensor:
    """Pickles name this function."""
    return _native.rebuild(data, shape, dtype, device)
