"""Calls libopdock through ctypes, on any arrays that speak DLPack."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

_capsule_pointer = ctypes.pythonapi.PyCapsule_GetPointer
_capsule_pointer.restype = ctypes.c_void_p
_capsule_pointer.argtypes = [ctypes.py_object, ctypes.c_char_p]


class Library:
    """The library of one build folder."""

    def __init__(self, build: Path) -> None:
        self.build = build
        self._c = ctypes.CDLL(str(build / "runtime/libopdock.so.1"))
        self._c.od_error_message.restype = ctypes.c_char_p

    def _check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self._c.od_error_message().decode())

    def why_missing(self, device: str) -> str:
        """Why the device cannot be used, or an empty string."""
        status = self._c.od_device_find(device.encode(), (ctypes.c_int32 * 2)())
        return str(self._c.od_error_message().decode()) if status != 0 else ""

    def set_threads(self, count: int) -> None:
        """Sets the number of CPU threads; 0 is the default."""
        self._check(self._c.od_set_num_threads(count))

    def bind(self, step: str, *arrays: Any) -> Callable[[], None]:
        """A function that runs "name attr=value" on the default stream, into the last array."""
        name, _, attrs = step.partition(" ")
        op, prepared = ctypes.c_void_p(), ctypes.c_void_p()
        self._check(self._c.od_op_find(name.encode(), ctypes.byref(op)))
        self._check(self._c.od_prepare(op, attrs.encode(), None, ctypes.byref(prepared)))
        capsules = [array.__dlpack__(max_version=(1, 0)) for array in arrays]
        *inputs, output = (_capsule_pointer(each, b"dltensor_versioned") for each in capsules)
        lists = (ctypes.c_void_p * len(inputs))(*inputs), (ctypes.c_void_p * 1)(output)

        def run(_keep_alive: object = capsules) -> None:
            self._check(self._c.od_run(prepared, lists[0], len(inputs), lists[1], 1, None))

        return run
