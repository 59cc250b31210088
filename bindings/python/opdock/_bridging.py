"""What the bridges to PyTorch and JAX share: both must know shapes before an operator runs."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from . import _ops
from ._descriptions import Argument
from ._errors import ArgumentTypeError, ArgumentValueError, MissingLibraryError, UnsupportedError
from ._ops import Op, Prepared
from ._values import Spec

_Item = TypeVar("_Item")


def need_extra(name: str) -> None:
    """Each bridge, its framework's module and its extra have one name."""
    try:
        importlib.import_module(name)
    except ImportError as error:
        raise MissingLibraryError(
            f"opdock.{name} needs {name}, which cannot be imported ({error}); install it with "
            f"pip install 'opdock[{name}]'",
            name=name,
        ) from error


def _refuse(op: Op, reason: str) -> NoReturn:
    raise UnsupportedError(
        f"{op.name} cannot be part of a compiled function, since {reason}; call it outside"
    )


def refuse_shaping(op: Op, argument: Argument) -> NoReturn:
    """For an input that sets a shape, if it is given."""
    _refuse(op, f"its outputs' shapes depend on the elements of input '{argument.name}'")


def bridgeable(name: str | Op) -> Op:
    """The operator, unless no call of it has shapes that follow from those of its inputs."""
    op = name if isinstance(name, Op) else _ops.op(name)
    if not op.outputs:
        _refuse(op, "it has no output")
    for argument in op.inputs:
        if argument.sets_shape and not argument.optional:
            refuse_shaping(op, argument)
    if not op._described.has_shape_rule:
        _refuse(op, "it has no shape rule")
    return op


def argument_at(arguments: Sequence[_Item], index: int) -> _Item:
    """A variadic one stands for every index from its own on."""
    return arguments[min(index, len(arguments) - 1)]


def check_seed(op: Op, seed: Any) -> None:
    """A compiled function is pure, so there is no counter for a call to advance."""
    if op._described.is_random and seed is None:
        raise ArgumentTypeError(f"{op.name}: it is random, and so needs seed=, an integer tensor")
    if not op._described.is_random and seed is not None:
        raise ArgumentTypeError(f"{op.name}: it is not random, and so takes no seed")


def count_samples(op: Op, inputs: Sequence[Any]) -> int | None:
    """The length of the inputs that are lists, or None if none is."""
    lengths = {len(each) for each in inputs if isinstance(each, list)}
    if len(lengths) > 1 or 0 in lengths:
        listed = " and ".join(map(str, sorted(lengths)))
        raise ArgumentValueError(
            f"{op.name}: the inputs are lists of {listed} samples; expected one length, above 0"
        )
    return min(lengths, default=None)


def by_sample(op: Op, inputs: list[Any], rows_of: Callable[[Any], list[Any]]) -> list[Any]:
    """Beside a batch, one array may hold a variable attribute's value for each sample."""
    if any(isinstance(each, list) for each in inputs):
        for at, attribute in enumerate(op._described.variables, len(op.inputs)):
            value = inputs[at] if at < len(inputs) else None
            if len(getattr(value, "shape", ())) > attribute.is_list:
                inputs[at] = rows_of(value)
    return inputs


def output_specs(
    prepared: Prepared, inputs: Sequence[Spec | list[Spec] | None]
) -> list[Spec | list[Spec]]:
    """Where an input is a list of samples, so is each output that is not per batch."""
    op = prepared.op
    samples = count_samples(op, inputs)
    size = samples or 1
    for argument, given in zip(op.inputs, inputs, strict=False):
        if argument.sets_shape and given is not None:
            refuse_shaping(op, argument)
    flat = [one for each in inputs for one in (each if isinstance(each, list) else [each] * size)]
    found = prepared._handle.infer(flat, size, len(op.outputs))
    outputs: list[Spec | list[Spec]] = []
    for index, argument in enumerate(op.outputs):
        row = found[index * size :][: 1 if argument.per_batch else size]
        if None in row:
            _refuse(op, f"its shape rule does not know the shape of output '{argument.name}'")
        specs = [Spec(*parts) for parts in row]
        outputs.append(specs if samples and not argument.per_batch else specs[0])
    return outputs
