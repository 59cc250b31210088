"""Graphs: operators joined into one function, which can be saved and run anywhere."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any

from . import _annotations, _named, _native, _recording
from ._checks import FilePath, encoded_path, missing_as_file_error, whole_number
from ._descriptions import Argument, read_description
from ._errors import ArgumentTypeError, ArgumentValueError
from ._help import input_parameter

_OPTIONS = {"device": None, "seed": None, "epoch": 0, "indices": None, "stream": None, "out": None}


@dataclass(frozen=True)
class GraphStep:
    """A "node", a "transfer" of `name`, an end of a "switch", or finding a node's "shapes"."""

    kind: str
    node: int | None
    name: str
    device: str
    source: str | None
    fallback: bool
    reason: str


@dataclass(frozen=True)
class GraphPlan:
    """How a run would go. Printed, it has a line for each step."""

    device: str
    steps: tuple[GraphStep, ...]
    text: str

    @property
    def transfers(self) -> tuple[GraphStep, ...]:
        return tuple(step for step in self.steps if step.kind == "transfer")

    def __str__(self) -> str:
        return self.text.rstrip("\n")


class Graph:
    """A function of arrays that is made of operators. Make one with `trace` or `Graph.load`.

    Call it with an array for each input, or with lists of them for a batch. It never changes, and
    any number of threads may call it at once.
    """

    def __init__(self, handle: _native.GraphHandle, steps: Sequence[_recording.Step] = ()) -> None:
        if not isinstance(handle, _native.GraphHandle):
            raise ArgumentTypeError("a Graph cannot be made directly; use trace or Graph.load")
        self._handle = handle
        self._steps = steps  # of a trace; they keep its unnamed operators alive
        self._described = read_description(handle.describe())

    @classmethod
    def load(cls, path: FilePath) -> "Graph":
        """Opens a saved graph. The plugins of its operators must have been loaded."""
        with missing_as_file_error(path):
            return cls(_native.load_graph(encoded_path(path, "the graph's path")))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Graph":
        """The same from a file's content."""
        if not isinstance(text, str | bytes):
            raise ArgumentTypeError(f"the JSON is of type {type(text).__name__}; expected text")
        data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
        return cls(_native.graph_from_json(data))

    def save(self, path: FilePath) -> None:
        """Writes JSON, whole or not at all. Each Python operator must have a name."""
        with missing_as_file_error(path):
            self._handle.save(encoded_path(path, "the graph's path"))

    def to_json(self) -> str:
        """What `save` writes."""
        return self._handle.json()

    @property
    def inputs(self) -> tuple[Argument, ...]:
        return self._described.inputs

    @property
    def outputs(self) -> tuple[Argument, ...]:
        return self._described.outputs

    def __call__(
        self,
        /,
        *inputs: Any,
        device: Any = None,
        seed: int | None = None,
        epoch: int = 0,
        indices: Iterable[int] | None = None,
        stream: Any = None,
        out: Any = None,
        **named: Any,
    ) -> Any:
        """Returns the output, or a tuple of them that also answers to their names.

        Args:
            device: Where to run; by default where the inputs lie.
            seed: Fixes the random values, with `epoch` and `indices` as a loader has them.
            stream: The stream to queue on; by default the arrays' library's current one.
            out: Where to write the results.
        """
        given = self._in_order(inputs, named)
        values = (device, seed, epoch, indices, stream, out)
        options = dict(zip(_OPTIONS, values, strict=True))
        if (recorder := _recording.current()) is not None:
            changed = [name for name, value in options.items() if value is not _OPTIONS[name]]
            _recording.refuse_options("graph", changed)
            return recorder.call(self, given)
        if self._takes_annotations:
            given = _annotations.of_call([one.name for one in self.inputs], given)
        options["epoch"] = whole_number(epoch, "epoch", 0, 2**32 - 1)
        listed = () if indices is None else indices
        options["indices"] = [whole_number(index, "an index", 0, 2**63 - 1) for index in listed]
        if indices is not None and not options["indices"]:
            raise ArgumentValueError("graph: indices is empty; expected one for each sample")
        if seed is None and (options["epoch"] != 0 or indices is not None):
            raise ArgumentValueError("graph: epoch and indices need a seed")
        results = self._handle.run(given, options)
        if len(self.outputs) == 1 or not isinstance(results, tuple):
            return results
        return _named.named(tuple(output.name for output in self.outputs), results)

    def explain(self, /, *inputs: Any, device: Any = None, **named: Any) -> GraphPlan:
        """Says how a call would run. Only the inputs' devices count; without them, the CPU's."""
        given = self._in_order(inputs, named) if inputs or named else (None,) * len(self.inputs)
        firsts = tuple(next(iter(one), None) if isinstance(one, list) else one for one in given)
        where, steps, text = self._handle.explain(firsts, device)
        return GraphPlan(where, tuple(GraphStep(*step) for step in steps), text)

    @functools.cached_property
    def _takes_annotations(self) -> bool:
        """As those of `from_transform(inputs=...)` do, also once they have been saved."""
        names = {one.name for one in self.inputs}
        if not {"image"} < names <= set(_annotations.NAMES):
            return False
        steps = self._handle.explain((None,) * len(names), None)[1]
        return any(GraphStep(*step).name in ("boxes.convert", "image.masks_in") for step in steps)

    def _in_order(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        names = [input_parameter(argument, _OPTIONS).name for argument in self.inputs]
        if len(inputs) > len(names) or set(named) != set(names[len(inputs) :]):
            got = ", ".join([f"{len(inputs)} by position", *map(repr, named)])
            raise ArgumentTypeError(f"graph: its inputs are ({', '.join(names)}); got {got}")
        return (*inputs, *(named[name] for name in names[len(inputs) :]))

    @property
    def __signature__(self) -> Signature:
        options = (Parameter(n, Parameter.KEYWORD_ONLY, default=v) for n, v in _OPTIONS.items())
        return Signature([*(input_parameter(one, _OPTIONS) for one in self.inputs), *options])

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(a.name for a in side) for side in (self.inputs, self.outputs))
        return f"<opdock.Graph ({inputs}) -> ({outputs})>"

    def __reduce__(self) -> tuple[Any, ...]:
        return (_replay, (self._steps,)) if self._steps else (Graph.from_json, (self.to_json(),))


def _replay(steps: Sequence[_recording.Step]) -> Graph:
    recorder = _recording.Recorder()
    for step in steps:
        recorder.add(*step)
    return Graph(recorder.builder.finish(), steps)
