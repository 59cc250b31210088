"""Anything with a length and an index as a loader's source, and samplers as its order."""

import contextlib
import sys
import weakref
from collections.abc import Iterator, Mapping, Sized
from typing import Any

from . import _native
from ._errors import ArgumentTypeError, first_line
from ._samples import ARRAY, Field, Layout
from ._sources import LISTS


def is_dataset(source: Any) -> bool:
    """PyTorch's IterableDataset has an index that only raises."""
    stream = getattr(sys.modules.get("torch.utils.data"), "IterableDataset", ())
    is_indexed = isinstance(source, Sized) and hasattr(source, "__getitem__")
    return is_indexed and not isinstance(source, Mapping) and not isinstance(source, stream)


class Dataset:
    """Gets samples for the runtime as it needs them."""

    def __init__(self, samples: Any, layout: Layout, skips: bool) -> None:
        self._samples, self._layout, self._skips = samples, layout, skips
        self._epoch: int | None = None
        # The collector cannot see into the runtime, so that must not keep a cycle alive.
        self._source = _native.dataset_from(weakref.proxy(self), len(samples))

    def follow_length(self) -> bool:
        """Whether that has changed, and with it the runtime's source."""
        if has_changed := len(self._samples) != self._source.size():
            self._source = _native.dataset_from(weakref.proxy(self), len(self._samples))
        return has_changed

    def __call__(self, indices: tuple[int, ...], epoch: int, _: int) -> Iterator[list[Field] | str]:
        """A string says why a sample is bad."""
        samples, fields_of = self._samples, self._layout.fields_of
        if epoch != self._epoch and hasattr(samples, "set_epoch"):
            samples.set_epoch(epoch)
        self._epoch = epoch
        get_many = None if self._skips else getattr(samples, "__getitems__", None)
        # Each is used only after all are fetched, as in a DataLoader.
        if get_many and isinstance(many := get_many(list(indices)), LISTS):
            yield from map(fields_of, many, indices)
            return
        for index in indices:
            try:
                yield fields_of(samples[index], index)
            except OSError as error:
                if not self._skips:
                    raise
                yield first_line(error)


@contextlib.contextmanager
def _seeded(sampler: Any, seed: int, epoch: int) -> Iterator[None]:
    """Makes PyTorch's random values follow from the epoch, as resuming and ranks need."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    own = getattr(sampler, "generator", None)
    generator = own if isinstance(own, torch.Generator) else torch.default_generator
    state, start = generator.get_state(), own.initial_seed() if generator is own else seed
    generator.manual_seed((start + epoch * 0x9E3779B97F4A7C15) % 2**64)
    try:
        yield
    finally:
        generator.set_state(state)


class Sampler:
    """Lists a sampler's indices for the runtime, once for each pass."""

    def __init__(self, sampler: Any) -> None:
        if not isinstance(sampler, Sized) or not hasattr(sampler, "__iter__"):
            raise ArgumentTypeError(
                f"Loader: sampler is {sampler!r:.60}; expected indices that have a length"
            )
        self._sampler = sampler

    def over(self, source: _native.Source) -> _native.Source:
        return _native.sampled_from(source, weakref.proxy(self), len(self))

    def __len__(self) -> int:
        return len(self._sampler)

    def __call__(self, _: tuple[int, ...], epoch: int, seed: int) -> Iterator[list[Field]]:
        import numpy

        if hasattr(self._sampler, "set_epoch"):
            self._sampler.set_epoch(epoch)
        with _seeded(self._sampler, seed, epoch):
            indices = list(self._sampler)  # type: ignore[call-overload]
        if indices and (isinstance(indices[0], (*LISTS, float))):
            raise ArgumentTypeError(
                f"Loader: the sampler gives {indices[0]!r:.60}; expected one index at a time"
            )
        yield [(ARRAY, numpy.fromiter(indices, numpy.int64))]
