"""The kinds of array that a Python operator's function can take, and their devices."""

import contextlib
import sys
from collections.abc import Callable, Iterable
from typing import Any, Literal, get_args

from . import _native
from ._errors import ArgumentTypeError, ArgumentValueError
from ._frameworks import CuPy, Framework, Torch
from ._values import need

Arrays = Literal["auto", "dlpack", "numpy", "cupy", "torch"]
# The device's type, whether it takes strides, and whether only those that run forwards.
KernelParts = tuple[int, bool, bool]

_CPU, _CUDA = 1, 2
# By DLDeviceType: these need not be present for an operator to be defined.
_DEVICE_TYPES = {"cpu": _CPU, "cuda": _CUDA, "vulkan": 7}
_HOMES = {"numpy": ["cpu"], "cupy": ["cuda"]}
_CLASSES = {"numpy": "ndarray", "cupy": "ndarray", "torch": "Tensor"}


def kernels_of(arrays: Arrays, devices: Iterable[str] | str | None) -> list[KernelParts]:
    """Code for a device indexes raw pointers, so only the CPU's sees the caller's strides."""
    if arrays not in get_args(Arrays):
        choices = ", ".join(map(repr, get_args(Arrays)))
        raise ArgumentValueError(f"python_op: arrays is {arrays!r}; expected one of {choices}")
    homes = _HOMES.get(arrays, ["cpu", "cuda"])
    if devices is None:
        devices = homes
    names = [devices] if isinstance(devices, str) or not isinstance(devices, Iterable) else devices
    types: dict[int, None] = {}
    for name in names:
        if not isinstance(name, str):
            raise ArgumentTypeError(f"python_op: devices holds {name!r}; expected names of devices")
        kind = name.partition(":")[0]
        types[_DEVICE_TYPES.get(kind) or _native.find_device(name)[0]] = None
        if arrays != "dlpack" and kind not in homes:
            raise ArgumentValueError(
                f"python_op: arrays={arrays!r} cannot be on {kind}; leave it out of devices to "
                "run there by fallback, or take arrays='dlpack'"
            )
    if not types:
        raise ArgumentValueError("python_op: devices is empty")
    kernels = [(kind, False, False) for kind in types]
    if _CPU not in types:
        return kernels
    if arrays in ("torch", "dlpack"):
        return [(_CPU, True, True), *kernels]
    return [(kind, kind == _CPU, False) for kind in types]


def _with_streams(library: str) -> Iterable[Framework]:
    """The function may use any library that is at work already, beside that of its arrays."""
    if sys.modules.get("cupy") is not None:
        yield CuPy()
    if sys.modules.get("torch") is not None:
        torch = Torch()
        if library == "torch" or torch.module.cuda.is_initialized():
            yield torch


def array_class(library: str, purpose: str) -> type:
    """That of NumPy, CuPy or PyTorch; opdock's own for any other name."""
    known = library in _CLASSES
    return getattr(need(library, purpose), _CLASSES[library]) if known else _native.Tensor


def enter(
    arrays: Arrays, device: tuple[int, int], stream: int
) -> tuple[type, Callable[[], Any] | None]:
    """Readies a call: returns the type of its arrays, and what undoes the change of streams."""
    library: str = arrays
    if arrays == "auto":
        library = "numpy" if device[0] == _CPU else "cupy"
    kind = array_class(library, f"a Python operator with arrays={arrays!r} on this device")
    if device[0] != _CUDA:
        return kind, None
    with contextlib.ExitStack() as stack:
        for framework in _with_streams(library):
            if framework.current_stream(device[1]) != stream:
                stack.enter_context(framework.using(stream, device[1]))
        return kind, stack.pop_all().close


def call_without_writes(function: Callable[..., Any], /, *inputs: Any, **keywords: Any) -> Any:
    """PyTorch cannot mark a tensor read-only, but it counts the writes to one."""
    tensor = array_class("torch", "a Python operator")
    given: list[tuple[int, Any]] = [
        (at, one)
        for at, each in enumerate(inputs)
        for one in (each if isinstance(each, list) else [each])
        if isinstance(one, tensor)
    ]
    # Under inference_mode it does not count them, and the function has copies.
    watched = [(at, one, one._version) for at, one in given if not one.is_inference()]
    result = function(*inputs, **keywords)
    for at, one, version in watched:
        if one._version != version:
            raise ArgumentValueError(
                f"the function changed its input {at} in place, which is read-only; clone it"
            )
    return result
