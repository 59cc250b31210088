"""opdock's exceptions and warnings."""

import contextlib
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path


class Error(Exception):
    """The base of every exception of opdock's.

    `sample` is the index of the sample that is the cause, or None. Where several samples of a
    batch failed, `errors` has an error for each, in rising order.
    """

    sample: int | None = None
    errors: tuple["Error", ...] = ()


class ArgumentValueError(Error, ValueError):
    """An argument has a wrong value or shape."""


class ArgumentTypeError(Error, TypeError):
    """An argument has a wrong type or dtype, or is missing or surplus."""


class NotFoundError(Error, ValueError, LookupError):
    """There is no such operator or file."""


class UnsupportedError(Error, RuntimeError):
    """A valid request is refused here, as a fallback is under the policy "error"."""


class OutOfMemoryError(Error, MemoryError):
    """The host or a device is out of memory."""


class DeviceError(Error, RuntimeError):
    """A device is missing, or has failed."""


class PluginError(Error, RuntimeError):
    """A plugin cannot be loaded, or broke its contract."""


class DataError(Error, ValueError):
    """Encoded data is damaged, or over a limit."""


class VersionError(PluginError, DataError):
    """A plugin, a graph file or a loader's state needs another version of opdock or a plugin."""


class DLPackError(Error, BufferError):
    """An array cannot be shared as it was asked for."""


class GradientError(DLPackError, ValueError):
    """A tensor requires grad."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(NotFoundError, FileNotFoundError):
    """There is no such file."""


class MissingNameError(NotFoundError, AttributeError):
    """`opdock.ops` has no such name."""


class MissingLibraryError(Error, ImportError):
    """An array library that is needed is not installed."""


class OpdockWarning(RuntimeWarning):
    """A warning of the runtime or of a plugin, such as that of a fallback."""


# By od_status. The negative codes are the bindings' own.
_BY_CODE: dict[int, type[Error]] = {
    -2: GradientError,
    -1: DLPackError,
    2: ArgumentValueError,
    3: ArgumentTypeError,
    4: NotFoundError,
    5: UnsupportedError,
    6: OutOfMemoryError,
    7: DeviceError,
    8: PluginError,
    9: VersionError,
    10: DataError,
    11: FileError,
}
_MOST_SHOWN = 5


def _one_error(code: int, message: str, sample: int) -> Error:
    error = _BY_CODE.get(code, Error)(message)
    error.sample = sample if sample >= 0 else None
    return error


def make_error(causes: Sequence[tuple[int, str, int]]) -> Error:
    """The exception for a chain of (code, message, sample)."""
    lines = [message for _, message, _ in causes[:_MOST_SHOWN]]
    if len(causes) > _MOST_SHOWN:
        lines.append(f"and {len(causes) - _MOST_SHOWN} more")
    error = _one_error(causes[0][0], "\n".join(lines), causes[0][2])
    error.errors = tuple(_one_error(*cause) for cause in causes)
    return error


def add_note(error: BaseException, note: str) -> None:
    """Says in a function's own exception what it was called for."""
    # Python 3.10 has no notes, and an exception may be frozen.
    with contextlib.suppress(Exception):
        error.add_note(f"opdock: {note}")  # type: ignore[attr-defined, unused-ignore]


def first_line(error: BaseException) -> str:
    """Names an exception within another's message."""
    line, _, _ = str(error).strip().partition("\n")
    return f"{type(error).__name__}: {line}"


def warn(message: str) -> None:
    """Warns at the first frame outside this package."""
    package, frame, level = Path(__file__).parent, sys._getframe(), 1
    while frame.f_back is not None and Path(frame.f_code.co_filename).parent == package:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OpdockWarning, stacklevel=level)
