"""Checks of plain arguments."""

import contextlib
import operator
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import (
    ArgumentTypeError,
    ArgumentValueError,
    FileError,
    MissingFileError,
    NotFoundError,
)

FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def whole_number(value: Any, name: str, least: int, most: int) -> int:
    """An integer of any library."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{name} is {value!r}; expected an integer") from None
    if not least <= number <= most:
        raise ArgumentValueError(f"{name} is {number}; expected {least} to {most}")
    return number


def encoded_path(path: Any, name: str) -> bytes:
    """As the operating system takes it."""
    try:
        encoded = os.fsencode(path)
    except TypeError:
        raise ArgumentTypeError(f"{name} is {path!r}; expected a path") from None
    if 0 in encoded:
        raise ArgumentValueError(f"{name} has a zero byte")
    return encoded


@contextlib.contextmanager
def missing_as_file_error(path: FilePath) -> Iterator[None]:
    """The runtime has one code for all that is not found; Python has an exception for files."""
    try:
        yield
    except NotFoundError as error:
        if os.path.exists(path):  # noqa: PTH110, as it may be bytes
            raise
        raise MissingFileError(str(error)) from None


def read_file(path: "os.PathLike[str]") -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"{os.fspath(path)}: cannot read the file: {error.strerror}") from None
