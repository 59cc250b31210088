"""Devices, their streams and their memory."""

from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._errors import ArgumentValueError

Pool = Literal["device", "pinned"]


@dataclass(frozen=True)
class DeviceInfo:
    """A device, or a backend that has none and says why in `unavailable`."""

    name: str
    description: str
    memory_bytes: int
    unavailable: str | None


@dataclass(frozen=True)
class PoolStats:
    """The figures of one of a device's two pools."""

    used_bytes: int
    cached_bytes: int
    peak_bytes: int
    cap_bytes: int
    allocations: int
    reuses: int


def describe_devices() -> list[DeviceInfo]:
    """Every device, and each backend that has none."""
    return [DeviceInfo(*parts) for parts in _native.devices()]


def devices() -> list[str]:
    """The names of the devices that can be used, such as ["cpu", "cuda:0"]."""
    return [info.name for info in describe_devices() if info.unavailable is None]


class Stream(int):
    """A queue of work on a device. As an integer it is the native handle.

    `Stream(device)` makes one, which does not wait for the default stream, and ends with this
    object.
    """

    device: str
    _owner: object = None

    def __new__(cls, device: Any) -> "Stream":
        owner = _native.OwnedStream(device)
        stream = cls._of(*owner.parts())
        stream._owner = owner
        return stream

    @classmethod
    def _of(cls, handle: int, device: str) -> "Stream":
        stream = super().__new__(cls, handle)
        stream.device = device
        return stream

    def __repr__(self) -> str:
        return f"<opdock.Stream {self:#x} on {self.device}>"

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Stream):
            return (self.ptr, self.device) == (other.ptr, other.device)
        return self.ptr == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__

    def __reduce__(self) -> Any:
        raise TypeError("a stream cannot be copied or pickled")

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, int(self)

    @property
    def ptr(self) -> int:
        """The native handle."""
        return int(self)

    def synchronize(self) -> None:
        """Waits until all that is queued is done."""
        _native.synchronize(self)

    def wait_for(self, other: Any) -> None:
        """Makes later work wait for what is now queued on another stream of the device."""
        _native.wait_for(self, other)


def current_stream() -> Stream | None:
    """The stream of the Python operator that this thread is running; None on the CPU or outside."""
    parts = _native.current_stream()
    return None if parts is None else Stream._of(*parts)


def _pool_number(pool: Pool) -> int:
    if pool not in ("device", "pinned"):
        raise ArgumentValueError(f"pool is {pool!r}; expected 'device' or 'pinned'")
    return int(pool == "pinned")


def pool_stats(device: Any, pool: Pool = "device") -> PoolStats:
    """How much memory opdock holds for a device."""
    return PoolStats(*_native.pool_stats(device, _pool_number(pool)))


def set_pool_cap(device: Any, cap_bytes: int, pool: Pool = "device") -> None:
    """Sets the most bytes that a pool keeps for reuse."""
    if not isinstance(cap_bytes, int) or not 0 <= cap_bytes < 1 << 64:
        raise ArgumentValueError(f"cap_bytes is {cap_bytes!r}; expected a number of bytes")
    _native.set_pool_cap(device, _pool_number(pool), cap_bytes)


def trim(device: Any) -> None:
    """Waits for the work on released memory, and gives all that is unused back to its owner."""
    _native.trim(device)
