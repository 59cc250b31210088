"""Python's samples as the runtime's fields, and back."""

import json
import os
import pickle
from collections.abc import Mapping, Sequence
from typing import Any

from . import _annotations
from ._checks import encoded_path
from ._errors import ArgumentTypeError, ArgumentValueError
from ._sources import LISTS

# As in loader.h.
ARRAY, PATH, TEXT, JSON, OPAQUE = range(5)

Field = tuple[int, Any]

_PROTOCOLS = ("__dlpack__", "__array__", "__array_interface__", "__buffer__")


def _is_undecoded_image(value: Any) -> bool:
    """As Hugging Face's datasets give one."""
    return isinstance(value, dict) and value.keys() == {"bytes", "path"}


def _is_array(value: Any) -> bool:
    if isinstance(value, LISTS):
        import numpy

        try:
            return numpy.asarray(value).dtype.kind in "biufc"
        except (ValueError, TypeError, RuntimeError):
            return False
    if isinstance(value, int | float | complex | bytes | bytearray | memoryview):
        return True
    return any(hasattr(value, name) for name in _PROTOCOLS)


def _may_be_image(value: Any) -> bool:
    if isinstance(value, bytes | os.PathLike) or _is_undecoded_image(value):
        return True
    return getattr(value, "ndim", 0) > 1 or hasattr(value, "getbands")


def _field_of(value: Any, is_taken: bool, index: int) -> Field:
    """A string is a path where the graph takes it."""
    if _is_undecoded_image(value):
        value, is_taken = value["bytes"] or value["path"], True
    if isinstance(value, str) and not is_taken:
        return TEXT, value.encode(errors="surrogatepass")
    if isinstance(value, str | os.PathLike):
        return PATH, encoded_path(value, f"Loader: the path of sample {index}")
    return (ARRAY, value) if is_taken or _is_array(value) else (OPAQUE, pickle.dumps(value))


def value_of(kind: int, data: bytes) -> Any:
    """Of a field that is no array."""
    if kind == TEXT:
        return data.decode(errors="surrogatepass")
    return json.loads(data) if kind == JSON else pickle.loads(data)


class Layout:
    """Puts the graph's inputs first. The first dict that it sees fixes the order of the rest."""

    def __init__(self, inputs: Sequence[str], takes_annotations: bool) -> None:
        self._inputs, self._takes_annotations = inputs, takes_annotations
        self.keys: list[Any] | None = None
        self.omits_no_label = False  # whether (path, None) has one field

    def fields_of(self, sample: Any, index: int) -> list[Field]:
        count = len(self._inputs)
        if self.omits_no_label and isinstance(sample, LISTS) and sample and sample[-1] is None:
            sample = sample[:-1]
        # The usual sample, whose checks below would take longer than a GPU does to decode it.
        if type(sample) is tuple and len(sample) == 2:
            path, label = sample
            if type(path) is str and type(label) is int and path.isascii() and "\0" not in path:
                return [(PATH, path.encode()), (ARRAY, label)]
        if isinstance(sample, Mapping) and not _is_undecoded_image(sample):
            values: Sequence[Any] = self._values_of(sample, index)
        else:
            is_vector = isinstance(sample, list) and all(isinstance(x, int | float) for x in sample)
            values = sample if isinstance(sample, LISTS) and not is_vector else (sample,)
            count = max(count, 1)
        if len(values) == 0:
            raise ArgumentValueError(f"Loader: sample {index} is an empty {type(sample).__name__}")
        if self._takes_annotations:
            values = [*map(_annotations.of_sample, self._inputs, values), *values[count:]]
        return [
            (ARRAY, value) if type(value) is int else _field_of(value, at < count, index)
            for at, value in enumerate(values)
        ]

    def _values_of(self, sample: Mapping[Any, Any], index: int) -> list[Any]:
        self.keys = self.keys or self._keys_of(sample)
        if odd := sample.keys() ^ self.keys:
            raise ArgumentTypeError(
                f"Loader: sample {index} differs from an earlier one in the key {odd.pop()!r}"
            )
        return [sample[key] for key in self.keys]

    def _keys_of(self, sample: Mapping[Any, Any]) -> list[Any]:
        """A first input of another name takes the sample's only image."""
        first, rest = list(self._inputs), [key for key in sample if key not in self._inputs]
        if first and first[0] not in sample:
            images = [key for key in rest if _may_be_image(sample[key])]
            first[:1] = images if len(images) == 1 else first[:1]
        if missing := [name for name in first if name not in sample]:
            raise ArgumentTypeError(
                f"Loader: the graph takes {missing[0]!r}, but a sample's keys are "
                + ", ".join(map(repr, sample))
            )
        return first + [key for key in rest if key not in first]
