"""Makes a graph of a Python function."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ._checks import whole_number
from ._errors import ArgumentTypeError
from ._graphs import Graph
from ._recording import GraphValue, Recorder

_MOST_INPUTS = 1024
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def _input_names(function: Callable[..., Any], count: int | None) -> list[str]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # as for some built-in functions
        parameters = [inspect.Parameter("x", inspect.Parameter.VAR_POSITIONAL)]
    named = [one for one in parameters if one.kind in _POSITIONAL]
    if count is None:
        count = sum(one.default is one.empty for one in named)
        if count == 0 and any(one.kind == one.VAR_POSITIONAL for one in parameters):
            raise ArgumentTypeError(
                "trace: the function takes any number of inputs; give num_inputs"
            )
    count = whole_number(count, "trace: num_inputs", 0, _MOST_INPUTS)
    names = [one.name for one in named[:count]]
    return names if len(names) == count and "".join(names).isascii() else _numbered("x", count)


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}{at}" for at in range(count)]


def _outputs(result: Any) -> Mapping[Any, Any]:
    if result is None:
        raise ArgumentTypeError("trace: the function returned None; expected its results")
    if hasattr(result, "_asdict"):
        result = result._asdict()
    if isinstance(result, Mapping):
        return result
    values = result if isinstance(result, tuple | list) else [result]
    return dict(zip(_numbered("y", len(values)), values, strict=True))


def trace(fn: Callable[..., Any], num_inputs: int | None = None) -> Graph:
    """Calls the function once, and returns the operators that it called as a graph.

    Args:
        fn: Describes one sample. It returns a value, or a tuple or dict of them. Arrays and numbers
            that it passes to operators become constants.
        num_inputs: By default, that of its positional parameters without a default.
    """
    if not callable(fn):
        raise ArgumentTypeError(f"trace: {fn!r} is not callable")
    recorder = Recorder()
    names = _input_names(fn, num_inputs)
    inputs = [GraphValue(recorder, recorder.add("add_input", name)) for name in names]
    with recorder.recording():
        result = fn(*inputs)
    for name, value in _outputs(result).items():
        recorder.add("add_output", str(name), recorder.edge_of(value, f"trace: output '{name}'"))
    return Graph(recorder.builder.finish(), recorder.steps)
