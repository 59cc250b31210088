"""What the bridges to PyTorch and JAX share: both must know shapes before an operator runs."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from . import _ops
from ._descriptions import Argument
from ._errors import ArgumentTypeError, ArgumentValueError, MissingLibraryError, UnsupportedError
from ._ops import Op, Prepared
from ._symbolic import Symbols, declared_shape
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


_STAND_INS = (64, 1, 2**8 * 9 * 5 * 7)


def _inferred(
    prepared: Prepared, samples: list[list[Spec | None]], number_of: Callable[[Any], int]
) -> list[list[Spec]]:
    """Each output's samples, by the runtime."""
    op, size = prepared.op, len(samples)
    # One object stands for an input that all samples share.
    plain = {
        id(one): one and Spec(tuple(map(number_of, one.shape)), one.dtype)
        for row in samples
        for one in row
    }
    flat = [plain[id(one)] for each in zip(*samples, strict=True) for one in each]
    found = prepared._handle.infer(flat, size, len(op.outputs))
    outputs = []
    for index, argument in enumerate(op.outputs):
        row = found[index * size :][: 1 if argument.per_batch else size]
        if None in row:
            _refuse(op, f"its shape rule does not know the shape of output '{argument.name}'")
        outputs.append([Spec(*parts) for parts in row])
    return outputs


def _examples(
    prepared: Prepared, samples: list[list[Spec | None]], symbols: Symbols
) -> tuple[Callable[[Any], int], list[list[Spec]]]:
    """A rule may refuse a short length, or one that some number does not divide."""
    refusals = []
    for stand_in in _STAND_INS:

        def number_of(extent: Any, stand_in: int = stand_in) -> int:
            return symbols.example(extent, stand_in)

        try:
            return number_of, _inferred(prepared, samples, number_of)
        except ArgumentValueError as refusal:
            refusals.append(refusal)
    if str(refusals[0]) == str(refusals[-1]):
        raise refusals[0]
    raise ArgumentValueError(
        f"{refusals[0]} ({_STAND_INS[0]} stands in for a symbolic size, and "
        f"{' and '.join(map(str, _STAND_INS[1:]))} were refused too)"
    )


def _symbolic(
    prepared: Prepared, samples: list[list[Spec | None]], symbols: Symbols
) -> list[list[Spec]] | None:
    """The shape rule checks an example, and gives the dtypes. None if it has the last word."""
    outputs = prepared.op.outputs
    if any(each.like is None and each.shape is None for each in outputs):
        return None
    number_of, examples = _examples(prepared, samples, symbols)
    for output, row in zip(outputs, examples, strict=True):
        for at, (example, inputs) in enumerate(zip(row, samples, strict=False)):
            plain = [one and Spec(tuple(map(number_of, one.shape)), one.dtype) for one in inputs]
            if declared_shape(prepared, output, plain, symbols) != example.shape:
                return None
            row[at] = Spec(declared_shape(prepared, output, inputs, symbols) or (), example.dtype)
    return examples


def output_specs(
    prepared: Prepared, inputs: Sequence[Spec | list[Spec] | None], symbols: Symbols
) -> list[Spec | list[Spec]]:
    """Where an input is a list of samples, so is each output that is not per batch."""
    op = prepared.op
    count = count_samples(op, inputs)
    for argument, given in zip(op.inputs, inputs, strict=False):
        if argument.sets_shape and given is not None:
            refuse_shaping(op, argument)
    samples = [
        [each[at] if isinstance(each, list) else each for each in inputs]
        for at in range(count or 1)
    ]
    extents = (extent for row in samples for one in row if one for extent in one.shape)
    is_plain = all(isinstance(extent, int) for extent in extents)
    found = None if is_plain else _symbolic(prepared, samples, symbols)
    pairs = zip(found or _inferred(prepared, samples, symbols.fixed), op.outputs, strict=True)
    return [row if count and not argument.per_batch else row[0] for row, argument in pairs]
