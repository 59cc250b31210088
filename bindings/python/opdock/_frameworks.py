"""What opdock needs of each array library. None is imported until one of its arrays is needed."""

import contextlib
import importlib
import sys
from contextlib import AbstractContextManager
from typing import Any

from ._devices import Stream
from ._native import Tensor


class Framework:
    """An array library that has been imported."""

    name = ""
    has_cuda = False
    has_streams = False  # a current one for each thread
    is_immutable = False
    waits_to_export = False  # its `__dlpack__` waits for the device, and takes no stream

    def __init__(self) -> None:
        # Another thread may still be importing it.
        self.module: Any = importlib.import_module(self.name)

    def wrap(self, tensor: Tensor) -> Any:
        """An array over the tensor, ready on the current stream; the tensor, if there is none."""
        return tensor

    def protected(self, array: Any) -> Any:
        """An input for a Python operator: a copy, if a write to the array would go unnoticed."""
        return array

    def owner_of(self, array: Any) -> Any:
        """The one array that holds this one's memory, be it itself; None if there may be more."""
        return None

    def current_stream(self, device_id: int) -> int:
        raise NotImplementedError

    def using(self, stream: int, device_id: int) -> AbstractContextManager[Any]:
        """Makes a CUDA stream current."""
        raise NotImplementedError

    def empty(self, shape: tuple[int, ...], dtype: str, device_id: int, stream: int | None) -> Any:
        """A CUDA array to be used on `stream`, or on the current one; None if it cannot be held."""
        if stream is None:
            return self._empty(shape, dtype, device_id)
        with self.using(stream, device_id):
            return self._empty(shape, dtype, device_id)

    def _empty(self, shape: tuple[int, ...], dtype: str, device_id: int) -> Any:
        raise NotImplementedError


class NumPy(Framework):
    """The native code does all but the dtypes that NumPy has only through ml_dtypes."""

    name = "numpy"

    def wrap(self, tensor: Tensor) -> Any:
        return tensor.numpy() if "ml_dtypes" in sys.modules else tensor


class Torch(Framework):
    name = "torch"
    has_streams = True

    def __init__(self) -> None:
        super().__init__()
        self.has_cuda = self.module.version.cuda is not None
        self.note_writes = self.module._C._increment_version
        self.records_gradients = self.module.is_grad_enabled

    def wrap(self, tensor: Tensor) -> Any:
        return self.module.from_dlpack(tensor)

    def protected(self, array: Any) -> Any:
        return array.clone() if array.is_inference() else array

    def owner_of(self, array: Any) -> Any:
        base, storage = array._base, array.untyped_storage()
        count = getattr(self.module._C, "_storage_Use_Count", None)
        # Memory of another library cannot be resized. `storage` is a user itself.
        if count is None or not storage.resizable():
            return None
        if base is None:
            return array if count(storage._cdata) == 2 else None
        return base if count(storage._cdata) == 3 else None

    def current_stream(self, device_id: int) -> int:
        return int(self.module.cuda.current_stream(device_id).cuda_stream)

    def using(self, stream: int, device_id: int) -> Any:
        cuda = self.module.cuda
        if stream == 0:
            return cuda.stream(cuda.default_stream(device_id))
        return cuda.stream(cuda.ExternalStream(stream, device_id))

    def _empty(self, shape: tuple[int, ...], dtype: str, device_id: int) -> Any:
        torch = self.module
        known = getattr(torch, dtype, None)
        return None if known is None else torch.empty(shape, dtype=known, device=device_id)


class CuPy(Framework):
    name = "cupy"
    has_cuda = True
    has_streams = True

    def _holds(self, dtype: str) -> bool:
        if dtype == "bfloat16":
            return "ml_dtypes" in sys.modules and int(self.module.__version__.split(".")[0]) >= 14
        return not dtype.startswith(("dtype(", "float8"))

    def _on(self, device_id: int) -> Any:
        cuda = self.module.cuda
        is_current = cuda.runtime.getDevice() == device_id
        return contextlib.nullcontext() if is_current else cuda.Device(device_id)

    def wrap(self, tensor: Tensor) -> Any:
        if tensor.device == "cpu" or not self._holds(tensor.dtype):
            return tensor
        with self._on(tensor.__dlpack_device__()[1]):
            return self.module.from_dlpack(tensor)

    def protected(self, array: Any) -> Any:
        return array.copy()

    def owner_of(self, array: Any) -> Any:
        if type(array.data.mem).__name__ not in ("PooledMemory", "Memory"):
            return None
        return array if array.base is None else array.base

    def current_stream(self, device_id: int) -> int:
        return int(self.module.cuda.get_current_stream(device_id).ptr)

    def using(self, stream: int, device_id: int) -> Any:
        cuda = self.module.cuda
        stack = contextlib.ExitStack()
        stack.enter_context(self._on(device_id))
        if stream == 0:
            stack.enter_context(cuda.Stream.null)
        elif hasattr(cuda.Stream, "from_external"):
            stack.enter_context(cuda.Stream.from_external(Stream._of(stream, f"cuda:{device_id}")))
        else:
            stack.enter_context(cuda.ExternalStream(stream, device_id))
        return stack

    def _empty(self, shape: tuple[int, ...], dtype: str, device_id: int) -> Any:
        if not self._holds(dtype):
            return None
        with self._on(device_id):
            return self.module.empty(shape, dtype)


class Jax(Framework):
    name = "jax"
    has_cuda = True
    is_immutable = True

    def wrap(self, tensor: Tensor) -> Any:
        jax = self.module
        # Unless told otherwise, JAX narrows the 64-bit dtypes.
        if jax.dtypes.canonicalize_dtype(tensor.dtype).name != tensor.dtype:
            return tensor
        try:
            jax.devices(tensor.device.partition(":")[0])
        except RuntimeError:
            return tensor
        return jax.dlpack.from_dlpack(tensor)


class TensorFlow(Framework):
    """It does not tell its stream, so nothing could order a GPU result."""

    name = "tensorflow"
    is_immutable = True
    waits_to_export = True

    def wrap(self, tensor: Tensor) -> Any:
        array = tensor.numpy()
        # Its kernels end the process on memory that is not aligned.
        is_fit = array.flags.c_contiguous and array.flags.writeable and array.ctypes.data % 64 == 0
        if not is_fit or array.size == 0:
            return self.module.constant(array.copy())
        return self.module.experimental.dlpack.from_dlpack(tensor.__dlpack__())


_BY_CLASS: dict[tuple[str, str], type[Framework]] = {
    ("numpy", "ndarray"): NumPy,
    ("numpy", "generic"): NumPy,
    ("torch", "Tensor"): Torch,
    ("cupy", "ndarray"): CuPy,
    ("jaxlib", "ArrayImpl"): Jax,
    ("tensorflow", "EagerTensor"): TensorFlow,
}


def framework_of(kind: type) -> Framework | None:
    """The library of an array type, or of the one that it derives from."""
    for base in kind.__mro__:
        if found := _BY_CLASS.get((str(base.__module__).partition(".")[0], base.__name__)):
            return found()
    return None
