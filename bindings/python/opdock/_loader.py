"""The loader: a source of samples, run through a graph in batches, ahead of their consumer."""

import atexit
import contextlib
import sys
import weakref
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from . import _native
from ._arrays import array_class
from ._checks import whole_number
from ._errors import ArgumentTypeError, ArgumentValueError, DataError, VersionError
from ._feeding import Feeder, as_source
from ._graphs import Graph
from ._settings import _policy
from ._values import device_name, need

BatchArrays = Literal["opdock", "numpy", "torch", "cupy", "jax"]

_HOMES = {"numpy": ["cpu"], "torch": ["cpu", "cuda"], "cupy": ["cuda"], "jax": ["cpu", "cuda"]}
_INT32, _INT64 = 2**31 - 1, 2**63 - 1
_STATE_VERSION = 1
# In the order of the native code, each with its least and its most.
_STATE_FIELDS = {
    "seed": (0, 2**64 - 1),
    "epoch": (0, 2**32 - 1),
    "position": (0, _INT64),
    "source_size": (-1, _INT64),
    "num_shards": (1, _INT32),
    "shuffle": (0, 1),
}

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
    "consumer" where the loader keeps up, or None before the first batch.
    """

    batches: int
    samples: int
    skipped: int
    waited_seconds: float
    consumer_seconds: float
    limit: str | None
    stages: dict[str, float]

    def __str__(self) -> str:
        times = {**self.stages, "consumer": self.consumer_seconds, "waiting": self.waited_seconds}
        width, batches = max(map(len, times)), max(self.batches, 1)
        lines = [f"{name:{width}} {1e3 * t / batches:9.2f} ms a batch" for name, t in times.items()]
        heading = f"{self.batches} batches, {self.samples} samples, {self.skipped} skipped"
        return "\n  ".join([heading + (f"; limited by {self.limit}" if self.limit else ""), *lines])


def _check_arrays(arrays: BatchArrays, device: Any) -> None:
    if arrays not in get_args(BatchArrays):
        choices = ", ".join(map(repr, get_args(BatchArrays)))
        raise ArgumentValueError(f"Loader: arrays is {arrays!r}; expected one of {choices}")
    if arrays == "opdock":
        return
    if device is not None:
        name = device if isinstance(device, str) else device_name(device)
        if name.partition(":")[0] not in _HOMES[arrays]:
            raise ArgumentValueError(f"Loader: arrays={arrays!r} cannot be on {name}")
    need(arrays, f"a loader with arrays={arrays!r}")


def _shard_of(shard: Any) -> tuple[int, int]:
    if shard is None:
        distributed = sys.modules.get("torch.distributed")
        if distributed and distributed.is_available() and distributed.is_initialized():
            return distributed.get_rank(), distributed.get_world_size()
        return 0, 1
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise ArgumentTypeError(f"Loader: shard is {shard!r}; expected (index, number of shards)")
    count = whole_number(shard[1], "Loader: the number of shards", 1, _INT32)
    return whole_number(shard[0], "Loader: the shard's index", 0, count - 1), count


class Loader:
    """Batches of a source's samples, run through a graph by native threads. A loop is an epoch.

    A batch is a tuple of the graph's outputs and then the labels, or the one array if there is no
    more. Each is an array with the samples as its first axis, or a list where their shapes differ.

    Args:
        source: An `ImageFolder`, a `FileList` or a list of (path, label); or any iterable of
            samples, or a function that returns one and may take `epoch`. A sample is an array,
            bytes or a path, or a tuple that starts with one.
        graph: Takes a file's bytes, or a sample's first fields; the rest pass it by.
        device: Where the graph runs and the batches lie; by default the CPU.
        shuffle: In another order each epoch, which follows from the seed.
        seed: Of the shuffle and the random operators. Give every shard the same.
        shard: (index, number of shards). A shorter shard is padded with a repeated sample. By
            default the rank and world size of `torch.distributed` if that is running, else (0, 1).
        prefetch: How many batches are in work or ready.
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
        shard: tuple[int, int] | None = None,
        prefetch: int = 2,
        drop_last: bool = False,
        on_error: Literal["raise", "skip"] = "raise",
        arrays: BatchArrays = "opdock",
    ) -> None:
        if not isinstance(graph, Graph | None):
            raise ArgumentTypeError(f"Loader: graph is {graph!r}; expected what opdock.trace gives")
        if on_error not in ("raise", "skip"):
            raise ArgumentValueError(
                f"Loader: on_error is {on_error!r}; expected 'raise' or 'skip'"
            )
        self._feed = as_source(source)
        if shuffle and isinstance(self._feed, Feeder):
            raise ArgumentValueError(
                "Loader: the source cannot be shuffled, as it is neither an ImageFolder nor a list "
                "of files with integer labels. A function that takes `epoch` can do that itself"
            )
        self._source, self._graph, self._arrays = source, graph, arrays
        self._batch_size = whole_number(batch_size, "Loader: batch_size", 1, _INT32)
        self._shard = _shard_of(shard)
        self._options = {
            "batch_size": self._batch_size,
            "device": device,
            "seed": whole_number(seed, "Loader: seed", *_STATE_FIELDS["seed"]),
            "shard": self.shard[0],
            "num_shards": self.shard[1],
            "prefetch": whole_number(prefetch, "Loader: prefetch", 1, 1024),
            "shuffle": bool(shuffle),
            "drop_last": bool(drop_last),
            "skip": on_error == "skip",
        }
        self._fallback = _native.fallback()
        self._handle = self._new_handle()
        if device is None and self._handle.length() >= 0:
            device = graph.explain().device if graph else "cpu"
        _check_arrays(arrays, device)
        self._device = None if device is None else _native.empty(0, device=device).device
        self.indices: tuple[int, ...] = ()
        """Where the latest batch's samples are in the source."""
        self._skipped: dict[int, Skipped] = {}

    def _new_handle(self, **changes: Any) -> _native.LoaderHandle:
        graph = None if self._graph is None else self._graph._handle
        with _policy(self._fallback):
            return _native.LoaderHandle(self._feed._source, graph, self._options | changes)

    def _peek(self) -> Any:
        """The first batch of the epoch, as `opdock.Tensor`s, or None. The state stays as it is."""
        twin = object.__new__(Loader)
        vars(twin).update(vars(self), _arrays="opdock", _skipped={})
        twin._handle = self._new_handle(prefetch=1)
        twin.load_state_dict(self.state_dict() | {"position": 0})
        with contextlib.closing(iter(twin)) as batches:
            return next(batches, None)

    @property
    def device(self) -> str | None:
        """Where the batches lie; None where that follows from an iterable's samples."""
        return self._device

    @property
    def source(self) -> Any:
        return self._source

    @property
    def graph(self) -> Graph | None:
        return self._graph

    @property
    def batch_size(self) -> int:
        return self._batch_size

    @property
    def shard(self) -> tuple[int, int]:
        return self._shard

    def __len__(self) -> int:
        """The batches of an epoch, which are as many for every shard."""
        if (length := self._handle.length()) < 0:
            raise ArgumentTypeError("a loader of an iterable has no length")
        return length

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Generator[Any, None, None]:
        running = self._handle.begin()
        _passes.add(running)
        return self._batches(running)

    # In a generator, a callback's StopIteration cannot pass for the epoch's end.
    def _batches(self, running: _native.Pass) -> Generator[Any, None, None]:
        kind = array_class(self._arrays, "a loader")
        try:
            while batch := running.next(kind):
                fields, self.indices, skipped = batch
                self._skipped.update((parts[0], Skipped(*parts)) for parts in skipped)
                if self._arrays == "jax":
                    jax = need("jax", "a loader")
                    fields = jax.tree.map(jax.dlpack.from_dlpack, fields)
                yield fields[0] if len(fields) == 1 else tuple(fields)
        finally:
            running.close()

    @property
    def skipped(self) -> list[Skipped]:
        """Each sample that has been replaced, once."""
        return list(self._skipped.values())

    def set_epoch(self, epoch: int) -> None:
        """Sets the epoch of the next loop. Without it, loops count from 0."""
        self._handle.set_epoch(whole_number(epoch, "the epoch", *_STATE_FIELDS["epoch"]))

    def state_dict(self) -> dict[str, int]:
        """How far the consumer has come, as plain numbers. It is the same for every shard."""
        fields = zip(_STATE_FIELDS, self._handle.state(), strict=True)
        return {"version": _STATE_VERSION, **dict(fields)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from that state, with its seed and shuffling."""
        if not isinstance(state, Mapping):
            raise ArgumentTypeError(f"the state is {state!r}; expected what state_dict gave")
        version = whole_number(state.get("version", 1), "the state's version", 1, _INT32)
        if version > _STATE_VERSION:
            raise VersionError(f"the state has version {version}, from a newer opdock")
        if odd := sorted(map(repr, set(state) ^ {"version", *_STATE_FIELDS})):
            raise DataError(f"the state is not a loader's: it differs in {', '.join(odd)}")
        self._handle.set_state(
            tuple(whole_number(state[n], f"the state's {n}", *b) for n, b in _STATE_FIELDS.items())
        )

    def stats(self) -> LoaderStats:
        """Says where the time goes, and which stage limits the rate."""
        return LoaderStats(*self._handle.stats())

    def __repr__(self) -> str:
        length = self._handle.length()
        return f"<opdock.Loader of {length if length >= 0 else 'any number of'} batches>"

    def __reduce__(self) -> Any:
        raise ArgumentTypeError(
            "a loader cannot be copied or pickled; make one in each process, and save state_dict()"
        )
