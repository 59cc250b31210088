"""Folders and lists of files, as a loader's sources."""

import array
import functools
import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from pathlib import Path
from typing import Any, overload

from . import _native
from ._checks import FilePath, encoded_path, missing_as_file_error, whole_number
from ._errors import ArgumentTypeError, ArgumentValueError
from ._list_files import read_list

Entry = tuple[str, int | None]

LISTS = (tuple, list)
SETS = (set, frozenset)


class Files(Sequence[Entry]):
    """A sequence of (path, label), which the runtime holds."""

    def __init__(self, source: _native.Source, has_labels: bool) -> None:
        self._source = source
        self._has_labels = has_labels

    def __len__(self) -> int:
        return self._source.size()

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[at] for at in chosen]
        path, label = self._source.file(chosen)
        return path, label if self._has_labels else None

    @property
    def targets(self) -> list[int | None]:
        """The label of each file."""
        return [label for _, label in self]

    @functools.cached_property
    def samples(self) -> list[Entry]:
        """Each path and its label, as torchvision has them."""
        return list(self)

    def __repr__(self) -> str:
        return f"<opdock.{type(self).__name__} of {len(self)} files>"


class ImageFolder(Files):
    """The images in a folder of class folders, as a sequence of (path, label).

    Args:
        root: Each folder in it is a class. They are numbered in sorted order.
        extensions: Those of the files to take, in any case; by default of each known format.
        labels: With False, it takes every image below the root, and has no classes.
        classes: Their names, in the order of their labels, such as another folder's `classes`. The
            folder of one may then be empty or absent.
    """

    def __init__(
        self,
        root: FilePath,
        extensions: str | Iterable[str] | None = None,
        labels: bool = True,
        *,
        classes: Iterable[str] | Mapping[str, int] | None = None,
    ) -> None:
        if not isinstance(extensions, Iterable | None):
            raise ArgumentTypeError(
                f"ImageFolder: extensions is {extensions!r}; expected some such as '.jpg'. A graph "
                "goes to the Loader"
            )
        endings = [extensions] if isinstance(extensions, str) else [*(extensions or ())]
        if extensions is not None and not endings:
            raise ArgumentValueError("ImageFolder: extensions is empty")
        names = None if classes is None else _class_names(classes)
        lists = joined(endings, "an extension"), joined(names or (), "ImageFolder: a class")
        folder = expanded(root, "ImageFolder: the root")
        with missing_as_file_error(folder):
            super().__init__(_native.list_folder(folder, *lists, bool(labels)), bool(labels))
        self._arguments = (Path(os.fsdecode(folder)).absolute(), endings or None, labels)
        self._given_classes = names
        self.classes: list[str] = self._source.classes()
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(ImageFolder, classes=self._given_classes), self._arguments


class FileList(Files):
    """Files with integer labels, as a sequence of (path, label). None is opened until it is read.

    Args:
        files: Paths, or pairs of a path and a label; or the path of a text file whose lines are
            each a path and a label, with white space or a comma between them.
        labels: One for each path.
        root: Where relative paths start. By default the text file's folder, or the working one.
    """

    def __init__(
        self,
        files: Any,
        labels: Iterable[int] | None = None,
        root: FilePath | None = None,
    ) -> None:
        if labels is not None and (isinstance(labels, (*SETS, Mapping)) or isinstance(files, SETS)):
            raise ArgumentTypeError(
                "FileList: labels= pairs up with the files by position, so both must be lists; a "
                "dict of path to label goes in files="
            )
        prefix = b"" if root is None else expanded(root, "FileList: the root")
        if isinstance(files, str | bytes | os.PathLike):
            listing = Path(os.fsdecode(expanded(files, "FileList: the list's path")))
            prefix = os.fsencode(listing.parent) if root is None else prefix
            files = read_list(listing, prefix)
        elif (items := items_of(files)) is not None:
            files = items
        else:
            raise ArgumentTypeError(f"FileList: files is {files!r}; expected paths")
        paths, known = _join(files, prefix + b"/" if prefix[-1:] not in b"/" else prefix)
        count = paths.count(0)
        if labels is not None:
            if known:
                raise ArgumentValueError("FileList: got labels, but the files have their own")
            for label in labels:
                _add_label(known, label)
        has_labels = labels is not None or len(known) > 0
        if has_labels and len(known) != count:
            raise ArgumentValueError(f"FileList: there are {count} files, but {len(known)} labels")
        super().__init__(_native.list_files(paths, known if has_labels else None), has_labels)
        self._base = Path.cwd()

    def __reduce__(self) -> tuple[Any, ...]:
        return FileList, (list(self), None, self._base)


def items_of(source: Any) -> Iterable[Any] | None:
    """Also those of a dict, and of a dataset that has only an index and a length."""
    # The order of a set differs from process to process, and so would shards and states.
    if isinstance(source, SETS):
        return sorted(source, key=str)
    if isinstance(source, Iterable):
        return source.items() if isinstance(source, Mapping) else source
    if (item_at := getattr(source, "__getitem__", None)) is None:
        return None
    return map(item_at, range(len(source))) if isinstance(source, Sized) else iter(source)


def _class_names(classes: Any) -> list[str]:
    if isinstance(classes, Mapping) and set(classes.values()) == set(range(len(classes))):
        classes = sorted(classes, key=classes.__getitem__)
    is_unordered = isinstance(classes, (*SETS, Mapping))
    if is_unordered or isinstance(classes, str | bytes) or not isinstance(classes, Iterable):
        raise ArgumentTypeError(
            f"ImageFolder: classes is {classes!r}; expected a list of names in the order of their "
            "labels, or a dict of the labels 0, 1 and so on"
        )
    if not (names := list(classes)):
        raise ArgumentValueError("ImageFolder: classes is empty")
    return names


def joined(names: Iterable[Any], subject: str) -> bytearray:
    return bytearray().join(encoded_path(name, subject) + b"\0" for name in names)


def expanded(path: Any, name: str) -> bytes:
    return os.path.expanduser(encoded_path(path, name))  # noqa: PTH111, as it is bytes


def _add_label(labels: "array.array[int]", label: Any) -> None:
    try:
        labels.append(label)
    except (TypeError, OverflowError):
        labels.append(whole_number(label, f"FileList: label {len(labels)}", -(2**63), 2**63 - 1))


def _join(files: Iterable[Any], prefix: bytes) -> "tuple[bytearray, array.array[int]]":
    """The paths, each with a zero byte after it, and the labels that came with them."""
    paths, labels = bytearray(), array.array("q")
    for entry in files:
        path, label = entry if isinstance(entry, LISTS) and len(entry) == 2 else (entry, None)
        if label is not None:
            _add_label(labels, label)
        is_plain = type(path) is str and path.isascii() and "\0" not in path
        encoded = path.encode() if is_plain else encoded_path(path, "FileList: a file")
        if prefix and encoded[:1] not in b"/":
            paths += prefix
        paths += encoded
        paths.append(0)
    return paths, labels
