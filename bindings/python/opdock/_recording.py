"""Turns the calls that a thread makes into a graph's nodes."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from . import _native, _ops
from ._errors import ArgumentTypeError, ArgumentValueError, Error
from ._ops import Op, Prepared
from ._values import as_numpy
from ._variables import take_inputs

# The name of a method of the builder, and its arguments. These can be pickled.
Step = tuple[Any, ...]

_NO_EDGE = -1


class _Thread(threading.local):
    recorder: "Recorder | None" = None


_thread = _Thread()


def current() -> "Recorder | None":
    """That of the trace that this thread is in."""
    return _thread.recorder


class GraphValue:
    """Stands for an array within a trace. Pass it to operators; `+` and `*` are two of them."""

    # NumPy then leaves `array * value` to this class.
    __array_ufunc__ = None

    def __init__(self, recorder: "Recorder", edge: int) -> None:
        self._recorder = recorder
        self._edge = edge

    def __add__(self, other: Any) -> Any:
        return _ops.op("core.add")(self, other)

    def __mul__(self, other: Any) -> Any:
        return _ops.op("core.multiply")(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise ArgumentTypeError(
            "a value in a trace has no elements or shape; only operators take it, and only within "
            "its trace. Make other code an operator with opdock.python_op"
        )

    def _refuse_operator(self, *_: Any) -> NoReturn:
        raise ArgumentTypeError(
            "a value in a trace has only + and *. For (x - mean) / std there is image.normalize; "
            "make other arithmetic an operator with opdock.python_op"
        )

    __array__ = __dlpack__ = __bool__ = __len__ = __iter__ = __getitem__ = _refuse
    __float__ = __index__ = _refuse
    shape = dtype = ndim = property(_refuse)
    # Python's own == would give a constant.
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __neg__ = _refuse_operator
    __sub__ = __rsub__ = __truediv__ = __rtruediv__ = __floordiv__ = __pow__ = _refuse_operator
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<opdock.GraphValue {self._edge}>"


class Recorder:
    """A graph in the making, and the steps that would make it again."""

    def __init__(self) -> None:
        self.builder = _native.Builder()
        self.steps: list[Step] = []

    def add(self, method: str, *arguments: Any) -> Any:
        """Calls the builder."""
        native = (getattr(argument, "_handle", argument) for argument in arguments)
        result = getattr(self.builder, method)(*native)
        self.steps.append((method, *arguments))
        return result

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """Within it, this thread's calls of operators come here."""
        outer, _thread.recorder = _thread.recorder, self
        _native.count_traces(1)
        try:
            yield
        finally:
            _native.count_traces(-1)
            _thread.recorder = outer

    def edge_of(self, value: Any, subject: str) -> int:
        """What is not a value of the trace becomes a constant, as it is now."""
        if value is None:
            return _NO_EDGE
        if isinstance(value, GraphValue):
            if value._recorder is not self:
                raise ArgumentValueError(f"{subject} belongs to another trace")
            return value._edge
        is_listing = isinstance(value, list | tuple)
        if is_listing and any(isinstance(item, GraphValue) for item in value):
            raise ArgumentTypeError(
                f"{subject} is a list of traced values; a trace describes one sample, and the "
                "graph is called with lists for a batch"
            )
        try:
            plain = None if hasattr(value, "__dlpack__") else as_numpy(value, [])
            tensor = _native.from_dlpack(value if plain is None else plain[0])
            adapts = is_listing or type(value) in (bool, int, float)
            return int(self.add("add_constant", tensor.to("cpu", copy=True), adapts))
        except (Error, ValueError) as error:
            raise ArgumentTypeError(f"{subject} cannot be a graph's constant: {error}") from error

    def call(self, callee: Any, inputs: Sequence[Any]) -> Any:
        """Adds a prepared operator or a graph, and returns what a call of it would."""
        is_node = isinstance(callee, Prepared)
        name = callee.op.name if is_node else "graph"
        edges = [self.edge_of(one, f"{name}: input {at}") for at, one in enumerate(inputs)]
        outputs = self.add("add_node" if is_node else "add_graph", callee, edges)
        values = tuple(GraphValue(self, edge) for edge in outputs)
        return values[0] if len(values) == 1 else values or None


def refuse_options(name: str, given: Sequence[str]) -> None:
    """Those that belong to a run."""
    if given:
        raise ArgumentTypeError(
            f"{name}: {given[0]}= has no place in a trace; give it where the graph is called"
        )


def record(callee: Op | Prepared, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The native code asks this at each call while any thread traces."""
    if (recorder := current()) is None:
        return NotImplemented
    op = callee.op if isinstance(callee, Prepared) else callee
    options = [name for name in ("out", "stream", "seed") if keywords.pop(name, None) is not None]
    refuse_options(op.name, options)
    given = take_inputs(op._described, inputs, keywords, isinstance(callee, Prepared))
    if isinstance(callee, Op):
        callee = callee.prepare(**keywords)
    elif fixed := [name for name, value in keywords.items() if value is not None]:
        raise ArgumentTypeError(f"{op.name}: got '{fixed[0]}', but prepare has fixed it")
    return recorder.call(callee, given)
