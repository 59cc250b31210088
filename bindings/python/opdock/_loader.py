"""The loader: a source of samples, run through a graph in batches, ahead of their consumer."""

import atexit
import contextlib
import os
import weakref
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from . import _loader_state, _native
from ._arrays import array_class
from ._batches import BatchArrays, as_jax, batch_of, check_arrays, checked_lists
from ._checks import whole_number
from ._datasets import Dataset, Sampler
from ._errors import ArgumentTypeError, ArgumentValueError
from ._feeding import Feeder, as_source
from ._graphs import Graph
from ._samples import Layout
from ._settings import _policy
from ._sharding import Shard, ShardChoice, given_shard, group_shard, shard_beside
from ._sources import LISTS, Files, ImageFolder
from ._tar import Tar
from ._trainers import EpochSampler, epoch_fetched_early

_INT32 = 2**31 - 1

_passes: "weakref.WeakSet[_native.Pass]" = weakref.WeakSet()


@atexit.register
def _close_passes() -> None:
    """Their threads must leave Python's code while it can still run."""
    for running in list(_passes):
        running.close()


@dataclass(frozen=True)
class Skipped:
    """A sample that was replaced: its index in the source, its file if any, and why."""

    sample: int
    path: str | None
    message: str


@dataclass(frozen=True)
class LoaderStats:
    """The figures of all passes so far.

    `stages` has the seconds for which each held up a batch. `limit` is the slowest of them, or
    "consumer" where the loader keeps up, or None before the first batch. `counts` has what a
    stage has counted, such as how many files each decoder took, and why.
    """

    batches: int
    samples: int
    skipped: int
    waited_seconds: float
    consumer_seconds: float
    limit: str | None
    stages: dict[str, float]
    counts: dict[str, dict[str, int]]

    def __str__(self) -> str:
        times: dict[str, float] = {}
        for stage, seconds in self.stages.items():
            # The nodes of a long graph are summed by their operator.
            name = stage.partition(" (node")[0] if len(self.stages) > 20 else stage
            times[name] = times.get(name, 0) + seconds
        times |= {"consumer": self.consumer_seconds, "waiting": self.waited_seconds}
        width, batches = max(map(len, times)), max(self.batches, 1)
        lines = [f"{name:{width}} {1e3 * t / batches:9.2f} ms a batch" for name, t in times.items()]
        for stage, counts in self.counts.items():
            lines += [f"{stage}: {amount:,} {what}" for what, amount in counts.items()]
        heading = f"{self.batches} batches, {self.samples} samples, {self.skipped} skipped"
        return "\n  ".join([heading + (f"; limited by {self.limit}" if self.limit else ""), *lines])


def _holds_files(source: Any, feed: Any) -> bool:
    first = source[0] if isinstance(source, LISTS) and source else None
    first = first[0] if isinstance(first, LISTS) and first else first
    return isinstance(feed, Files | Tar) or isinstance(first, str | os.PathLike)


class Loader:
    """Batches of a source's samples, run through a graph by native threads. A loop is an epoch.

    A batch is a tuple of the graph's outputs and then the other fields, which also answers to their
    names; or the one array if there is no more. Each is an array with the samples as its first
    axis, or a list where their shapes differ or they are no arrays.

    Args:
        source: An `ImageFolder`, a `FileList` or a `Tar`; a dataset or a list, which is indexed as
            each sample is needed; or any iterable of samples, or a function that returns one and
            may take `epoch`. A sample is an array, bytes or a path; a tuple that starts with one;
            or a dict.
        graph: Takes a sample's first fields, or those of a dict by name; the rest pass it by.
        device: Where the graph runs and the batches lie; by default the CPU.
        shuffle: In another order each epoch, which follows from the seed.
        seed: Of the shuffle and the random operators. Give every shard the same.
        shard: (index, number of shards); "auto" for the rank and world size of
            `torch.distributed`; or "source" if the source is already this rank's part. Among
            several ranks it is needed, except to shuffle an `ImageFolder` or a `Tar`: "auto".
        pad: Evens out the shards with repeated samples. By default only when shuffling.
        sampler: Gives each epoch's indices, as one of PyTorch's does.
        lists: The names or places of what is a list in every batch, even if its shapes agree.
        prefetch: How many batches are in work or ready: by default 2, or on a GPU 4.
        drop_last: Leaves out a last batch that is not full.
        on_error: With "skip", a bad file gives a warning, and a good sample takes its place.
        arrays: The type of the batches; "opdock" is `opdock.Tensor`.
    """

    def __init__(
        self,
        source: Any,
        graph: Graph | None = None,
        batch_size: int = 1,
        *,
        device: Any = None,
        shuffle: bool = False,
        seed: int = 0,
        shard: ShardChoice = None,
        pad: bool | None = None,
        sampler: Any = None,
        lists: Iterable[str | int] | None = None,
        prefetch: int | None = None,
        drop_last: bool = False,
        on_error: Literal["raise", "skip"] = "raise",
        arrays: BatchArrays = "opdock",
    ) -> None:
        if not isinstance(graph, Graph | None):
            raise ArgumentTypeError(
                f"Loader: graph is {graph!r}; expected what opdock.trace or from_transform gives"
            )
        if on_error not in ("raise", "skip"):
            raise ArgumentValueError(
                f"Loader: on_error is {on_error!r}; expected 'raise' or 'skip'"
            )
        self._layout = Layout(
            [one.name for one in graph.inputs] if graph else [],
            bool(graph and graph._takes_annotations),
        )
        self._feed = as_source(source, self._layout, on_error == "skip")
        if (shuffle or sampler is not None) and isinstance(self._feed, Feeder):
            raise ArgumentValueError(
                "Loader: the source cannot be shuffled, as it has no length or no index. A "
                "function that takes `epoch` can do that itself"
            )
        if shuffle and sampler is not None:
            raise ArgumentValueError("Loader: give either shuffle=True or a sampler, not both")
        self._lists = checked_lists(lists)
        self._sampler = None if sampler is None else Sampler(sampler)
        shard = shard_beside(sampler, shard)
        self._source, self._graph, self._arrays = source, graph, arrays
        self._batch_size = whole_number(batch_size, "Loader: batch_size", 1, _INT32)
        self._may_shard = shard is not None or (
            bool(shuffle) and isinstance(source, ImageFolder | Tar)
        )
        self._known_shard = given_shard(shard) or group_shard(self._may_shard)
        self._options = {
            "batch_size": self._batch_size,
            "device": device,
            "seed": whole_number(seed, "Loader: seed", *_loader_state.FIELDS["seed"]),
            "shard": self._known_shard or (0, 1),
            "source_is_shard": isinstance(shard, str) and shard == "source",
            "pad": None if pad is None else bool(pad),
            "prefetch": 0
            if prefetch is None
            else whole_number(prefetch, "Loader: prefetch", 1, 1024),
            "shuffle": bool(shuffle),
            "drop_last": bool(drop_last),
            "skip": on_error == "skip",
        }
        self._fallback = _native.fallback()
        self._current_handle, self._is_restored = self._new_handle(), False
        # Where a loop that is read a batch ahead stood before its latest batch.
        self._lagging_state: dict[str, int] | None = None
        if device is None and _holds_files(source, self._feed):
            device = graph.explain().device if graph else "cpu"
        check_arrays(arrays, device)
        self._device = None if device is None else _native.empty(0, device=device).device
        self.indices: tuple[int, ...] = ()
        """Where the latest batch's samples are in the source."""
        self._skipped: dict[int, Skipped] = {}

    def _new_handle(self, **changes: Any) -> _native.LoaderHandle:
        graph, source = self._graph._handle if self._graph else None, self._feed._source
        if self._sampler is not None:
            source = self._sampler.over(source)
        self._sampled_size = source.size()
        with _policy(self._fallback):
            return _native.LoaderHandle(source, graph, self._options | changes)

    def _renew_handle(self, **changes: Any) -> None:
        state, handle = self._current_handle.next_state(), self._new_handle(**changes)
        if self._is_restored:
            handle.set_state(state)
        else:
            handle.set_epoch(_loader_state.as_dict(state)["epoch"])
        self._current_handle = handle
        self._options |= changes

    def _follow_group(self) -> None:
        """The process group may start after the loader is made, as it does under Lightning."""
        if not self._known_shard and (shard := group_shard(self._may_shard)):
            self._renew_handle(shard=shard)
            self._known_shard = shard

    @property
    def _handle(self) -> _native.LoaderHandle:
        self._follow_group()
        return self._current_handle

    def _handle_for_epoch(self) -> _native.LoaderHandle:
        """A dataset or a sampler may have another length than in the last one."""
        has_grown = isinstance(self._feed, Dataset) and self._feed.follow_length()
        if has_grown or (self._sampler is not None and len(self._sampler) != self._sampled_size):
            self._renew_handle()
        return self._handle

    def _names(self) -> list[str]:
        """Of a batch's first fields."""
        keys = self._layout.keys or []
        if isinstance(self._feed, Files):
            keys = ["data", "label"]
        elif isinstance(self._feed, Tar):
            keys = [field.partition(";")[0] for field in self._feed.fields]
        outputs, taken = (self._graph.outputs, self._graph.inputs) if self._graph else ((), ())
        return [*(output.name for output in outputs), *map(str, keys[len(taken) :])]

    def _peek(self) -> Any:
        """The first batch of the epoch, as `opdock.Tensor`s, or None. The state stays as it is."""
        state, twin = self.state_dict(), object.__new__(Loader)
        vars(twin).update(vars(self), _arrays="opdock", _skipped={})
        twin._current_handle = self._new_handle(prefetch=1)
        twin.load_state_dict(state | {"position": 0})
        with contextlib.closing(iter(twin)) as batches:
            return next(batches, None)

    @property
    def device(self) -> str | None:
        """Where the batches lie; None where that follows from an iterable's samples."""
        return self._device

    @property
    def source(self) -> Any:
        return self._source

    dataset = source
    """As a PyTorch loop calls it."""

    @property
    def graph(self) -> Graph | None:
        return self._graph

    @property
    def batch_size(self) -> int:
        return self._batch_size

    @property
    def shard(self) -> Shard:
        """This process's index, and their number."""
        self._follow_group()
        return self._known_shard or (0, 1)

    batch_sampler = None
    """Lightning reads it from any loader that has a `sampler`."""

    @property
    def sampler(self) -> EpochSampler:
        """For trainers that call `loader.sampler.set_epoch`."""
        return EpochSampler(self.set_epoch)

    def __len__(self) -> int:
        """The batches of an epoch."""
        if (length := self._handle.length()) < 0:
            raise ArgumentTypeError("a loader of an iterable has no length")
        return length

    def __bool__(self) -> bool:
        return True

    # A loop begins with its first batch, since trainers set the epoch after `iter`. In a generator,
    # a callback's StopIteration cannot pass for the epoch's end.
    def __iter__(self) -> Generator[Any, None, None]:
        handle, kind = self._handle_for_epoch(), array_class(self._arrays, "a loader")
        epoch = epoch_fetched_early()
        # Lightning restores no state from a checkpoint of an epoch's end.
        if epoch is not None and not self._is_restored:
            handle.set_epoch(epoch)
        lags, before = epoch is not None, handle.next_state()
        running = handle.begin()
        _passes.add(running)
        try:
            while batch := running.next(kind):
                fields, self.indices, skipped = batch
                self._skipped.update((parts[0], Skipped(*parts)) for parts in skipped)
                self._lagging_state = _loader_state.as_dict(before) if lags else None
                before = handle.state() if lags else before
                if self._arrays == "jax":
                    fields = list(map(as_jax, fields))
                yield batch_of(fields, self._names(), self._lists)
            self._lagging_state = None
        finally:
            running.close()

    @property
    def skipped(self) -> list[Skipped]:
        """Each sample that has been replaced, once."""
        return list(self._skipped.values())

    def set_epoch(self, epoch: int) -> None:
        """Sets the epoch of the next loop that takes a batch. Without it, loops count from 0."""
        self._handle.set_epoch(whole_number(epoch, "the epoch", *_loader_state.FIELDS["epoch"]))
        if self._lagging_state and self._lagging_state["epoch"] != epoch:
            self._lagging_state = None

    def state_dict(self) -> dict[str, int]:
        """Plain numbers that resume the loop in progress, or one that was left before its end."""
        return dict(self._lagging_state or _loader_state.as_dict(self._handle.state()))

    def next_state_dict(self) -> dict[str, int]:
        """The state in which this loader's next loop starts, which after `break` is a new epoch."""
        return _loader_state.as_dict(self._handle.next_state())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from that state, with its seed and shuffling."""
        self._handle.set_state(_loader_state.as_parts(state))
        self._is_restored, self._lagging_state = True, None

    def stats(self) -> LoaderStats:
        """Says where the time goes, and which stage limits the rate."""
        return LoaderStats(*self._current_handle.stats())

    def __repr__(self) -> str:
        length = self._current_handle.length()
        return f"<opdock.Loader of {length if length >= 0 else 'any number of'} batches>"

    def __reduce__(self) -> Any:
        raise ArgumentTypeError(
            "a loader cannot be copied or pickled; make one in each process, and save state_dict()"
        )
