"""Tar archives in WebDataset's layout, as a loader's source."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native
from ._checks import FilePath
from ._errors import ArgumentTypeError, ArgumentValueError
from ._sources import expanded, joined

IMAGES = "jpg;jpeg;png;webp;gif;bmp;tif;tiff;avif"


class Tar:
    """The samples of uncompressed archives. Members that share a name up to its first dot are one.

    Args:
        paths: One or several, which may have `{000..127}`, `{a,b}` and `*`.
        fields: Each is an extension, or several such as "jpg;png", of which the first present is
            taken. "cls" is an integer, "txt" a string, "json" is parsed, "__key__" is the sample's
            name, and any other is a file's bytes. By default an image and its class.
    """

    def __init__(
        self, paths: FilePath | Iterable[FilePath], fields: str | Iterable[str] = (IMAGES, "cls")
    ) -> None:
        if not isinstance(paths, os.PathLike | Iterable) or not isinstance(fields, Iterable):
            raise ArgumentTypeError("Tar: expected paths, and fields such as ('jpg', 'cls')")
        if isinstance(paths, set | frozenset):
            paths = sorted(paths, key=str)
        listed = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
        patterns = [expanded(path, "Tar: a path") for path in listed]
        if remote := [pattern for pattern in patterns if b"://" in pattern]:
            raise ArgumentValueError(
                f"Tar: {os.fsdecode(remote[0])} is no file; download it, or mount its storage"
            )
        self.fields = tuple(fields.split() if isinstance(fields, str) else fields)
        self._source = _native.open_tar(joined(patterns, ""), joined(self.fields, "Tar: a field"))
        self._patterns = [Path(os.fsdecode(pattern)).absolute() for pattern in patterns]

    def __len__(self) -> int:
        return self._source.size()

    def __repr__(self) -> str:
        return f"<opdock.Tar of {len(self)} samples>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Tar, (self._patterns, self.fields)
