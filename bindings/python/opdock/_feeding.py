"""Python's iterables as a loader's sources."""

import inspect
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _native
from ._datasets import Dataset, is_dataset
from ._errors import ArgumentTypeError, ArgumentValueError
from ._samples import Field, Layout
from ._sources import LISTS, FileList, Files, items_of
from ._tar import Tar

_PATHS = (str, os.PathLike)


def _takes_epoch(function: Any) -> bool:
    try:
        return "epoch" in inspect.signature(function).parameters
    except ValueError:  # as for some built-in functions
        return False


class Feeder:
    """Reads an iterable for the runtime, once for each pass."""

    def __init__(self, samples: Any, layout: Layout) -> None:
        self._is_function = not isinstance(samples, Iterable) and not hasattr(
            samples, "__getitem__"
        )
        if self._is_function and not callable(samples):
            raise ArgumentTypeError(
                f"Loader: the source is of type {type(samples).__name__}; expected an ImageFolder, "
                "a FileList, an iterable of samples or a function that returns one"
            )
        self._samples, self._layout = samples, layout
        self._has_begun = False
        # The collector cannot see into the runtime, so that must not keep a cycle alive.
        self._source = _native.source_from(weakref.proxy(self))

    def _open(self, epoch: int) -> Iterable[Any]:
        samples = self._samples
        if self._is_function:
            samples = samples(epoch=epoch) if _takes_epoch(samples) else samples()
        elif hasattr(samples, "set_epoch"):
            samples.set_epoch(epoch)
        if (items := items_of(samples)) is None:
            raise ArgumentTypeError(
                f"Loader: the source returned {samples!r}; expected an iterable"
            )
        return items

    def __call__(self, epoch: int) -> Iterator[list[Field]]:
        if self._has_begun and isinstance(self._samples, Iterator):
            raise ArgumentValueError(
                "the source is an iterator, which an earlier loop has used up or read ahead in. "
                "Give the Loader a function that returns a new one"
            )
        self._has_begun = True
        for index, sample in enumerate(self._open(epoch)):
            yield self._layout.fields_of(sample, index)


def _names_file(item: Any) -> bool:
    path, label = item
    is_integer = hasattr(label, "__index__") and getattr(label, "ndim", 0) == 0
    return isinstance(path, _PATHS) and (label is None or is_integer)


def _lists_unlabelled_files(source: Any) -> bool:
    """As a part of an ImageFolder without labels does, in a list or in PyTorch's Subset."""
    if not isinstance(source, LISTS) and not isinstance(getattr(source, "dataset", None), Files):
        return False
    return len(source) > 0 and all(
        isinstance(item, LISTS) and len(item) == 2 and item[1] is None and _names_file(item)
        for item in source
    )


def as_source(source: Any, layout: Layout, skips: bool) -> Files | Tar | Dataset | Feeder:
    if isinstance(source, Files | Tar):
        return source
    if isinstance(source, (*_PATHS, bytes)):
        raise ArgumentTypeError(
            f"Loader: the source is {source!r}; wrap it in ImageFolder, FileList or Tar"
        )
    if is_dataset(source):
        layout.omits_no_label = _lists_unlabelled_files(source)
        return Dataset(source, layout, skips)
    if isinstance(source, Mapping) and all(map(_names_file, source.items())):
        return FileList(source)
    return Feeder(source, layout)
