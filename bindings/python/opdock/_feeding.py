"""Python's iterables as a loader's sources."""

import inspect
import operator
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

from . import _native
from ._checks import encoded_path
from ._errors import ArgumentTypeError, ArgumentValueError
from ._sources import LISTS, FileList, Files, items_of

_PATHS = (str, os.PathLike)


def _takes_epoch(function: Any) -> bool:
    try:
        return "epoch" in inspect.signature(function).parameters
    except ValueError:  # as for some built-in functions
        return False


class Feeder:
    """Reads an iterable for the runtime, once for each pass."""

    def __init__(self, samples: Any) -> None:
        self._is_function = not isinstance(samples, Iterable) and not hasattr(
            samples, "__getitem__"
        )
        if self._is_function and not callable(samples):
            raise ArgumentTypeError(
                f"Loader: the source is of type {type(samples).__name__}; expected an ImageFolder, "
                "a FileList, an iterable of samples or a function that returns one"
            )
        self._samples = samples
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

    def __call__(self, epoch: int) -> Iterator[tuple[bytes | None, Sequence[Any]]]:
        if self._has_begun and isinstance(self._samples, Iterator):
            raise ArgumentValueError(
                "the source is an iterator, which an earlier loop has used up or read ahead in. "
                "Give the Loader a function that returns a new one"
            )
        self._has_begun = True
        for index, sample in enumerate(self._open(epoch)):
            is_vector = isinstance(sample, list) and all(isinstance(x, int | float) for x in sample)
            fields = sample if isinstance(sample, LISTS) and not is_vector else (sample,)
            if len(fields) == 0:
                raise ArgumentValueError(f"Loader: sample {index} is an empty tuple")
            if isinstance(fields[0], _PATHS):
                yield encoded_path(fields[0], f"Loader: the path of sample {index}"), fields[1:]
            else:
                yield None, fields


def _names_file(sample: Any) -> bool:
    path, label = sample if isinstance(sample, LISTS) and len(sample) == 2 else (sample, None)
    if not isinstance(path, _PATHS):
        return False
    try:
        return label is None or (
            getattr(label, "ndim", 0) == 0 and operator.index(label) is not None
        )
    except TypeError:
        return False


def as_source(source: Any) -> Files | Feeder:
    """A list of files, or a part of one, has all that a FileList has: a length, and shuffling."""
    if isinstance(source, Files):
        return source
    if isinstance(source, (*_PATHS, bytes)):
        raise ArgumentTypeError(
            f"Loader: the source is {source!r}; wrap it in ImageFolder or FileList"
        )
    is_indexed = isinstance(source, Sized) and not isinstance(source, Iterable)
    items = items_of(source) if is_indexed or isinstance(source, (*LISTS, Mapping)) else None
    return (
        FileList(source) if items is not None and all(map(_names_file, items)) else Feeder(source)
    )
