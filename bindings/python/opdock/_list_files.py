"""Text files whose lines are each a path and a label."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ._errors import DataError, FileError, MissingFileError

_PLAIN = re.compile(rb"(.*\S)[ \t]+(-?\d+)")
# As spreadsheets and people write them. Either part may be quoted.
_SEPARATED = re.compile(rb'(?:"((?:[^"]|"")+)"|(.*?[^\s,;]))(?:\s*[,;]\s*|\s+)("?)(-?\d+)\3')
_UNUSUAL_PATH = re.compile(rb'^["#]|\\|[,;]$')
_WINDOWS_ROOT = re.compile(rb"[A-Za-z]:[\\/]|\\\\")


def _lines_of(path: Path) -> list[bytes]:
    try:
        text = path.read_bytes()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"{path}: cannot read the list of files: {error.strerror}") from None
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = text.decode("utf-16", errors="replace").encode()
    return text.removeprefix(codecs.BOM_UTF8).splitlines()


def _exists(root: bytes, name: bytes) -> bool:
    return os.path.lexists(os.path.join(root, name))  # noqa: PTH118, as it is bytes


def _entry_of(line: bytes, root: bytes) -> tuple[bytes, int] | None:
    """A file may really have a name that looks like punctuation. A comment gives None."""
    plain = _PLAIN.fullmatch(line)
    if plain and (not _UNUSUAL_PATH.search(plain[1]) or _exists(root, plain[1])):
        return plain[1], int(plain[2])
    found = _SEPARATED.fullmatch(line)
    name = (found[2] or found[1].replace(b'""', b'"')) if found else b""
    if line.startswith(b"#") and not (found and _exists(root, name)):
        return None
    if not found:
        raise ValueError("expected a path and an integer label")
    if _WINDOWS_ROOT.match(name):
        raise ValueError("the path is Windows' own; make it relative, and give root=")
    if b"\\" in name and not _exists(root, name):
        name = name.replace(b"\\", b"/")
    return name, int(found[4])


def _check_columns(name: bytes, root: bytes) -> None:
    """A further column would pass for a part of the path."""
    breaks = [found.span() for found in re.finditer(rb"[\s,;]+", name)]
    parts = [part for begin, end in breaks for part in (name[:begin], name[end:])]
    if parts and not _exists(root, name) and any(_exists(root, p.strip(b'"')) for p in parts if p):
        raise ValueError("it has more than two columns; expected a path and an integer label")


def read_list(path: Path, root: bytes) -> Iterator[tuple[bytes, int]]:
    """Each path with its label. Relative paths will start from `root`."""
    is_first = True
    for number, line in enumerate(_lines_of(path), 1):
        try:
            entry = _entry_of(line.strip(), root) if line.strip() else None
            if entry and is_first:
                _check_columns(entry[0], root)
        except ValueError as error:
            shown = line[:80].decode(errors="replace")
            raise DataError(f"{path}: line {number} is {shown!r}; {error}") from None
        if entry:
            is_first = False
            yield entry
    if is_first:
        raise DataError(f"{path}: the list of files is empty")
