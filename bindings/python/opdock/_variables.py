"""What a call gives a variable attribute: a constant, or values that go as an input."""

import numbers
from collections.abc import Sequence
from typing import Any

from ._descriptions import Description
from ._errors import ArgumentTypeError


def _is_number(value: Any) -> bool:
    is_scalar = type(value).__module__ == "numpy" and type(value).__name__ != "ndarray"
    return is_scalar or isinstance(value, numbers.Number)


def is_constant(value: Any, is_list: bool) -> bool:
    """Text counts as one, for the attribute's own check to refuse."""
    if value is None or isinstance(value, str) or _is_number(value):
        return True
    return is_list and isinstance(value, Sequence) and all(map(_is_number, value))


def sample_values(value: Any, name: str) -> Any:
    """Python's numbers become one array where they can, and else one for each sample."""
    if not (isinstance(value, Sequence) or _is_number(value)):
        return value
    import numpy

    items = value if isinstance(value, Sequence) else [value]
    if all(type(item) is float for item in items):
        return numpy.asarray(value)
    lengths = {len(item) if isinstance(item, Sequence) else None for item in items}
    if len(lengths) > 1 or not all(is_constant(item, True) for item in items):
        # The samples of a batch have one dtype.
        return [numpy.asarray(x, float) if is_constant(x, True) else x for x in items]
    array = numpy.asarray(value)
    if array.dtype.kind not in "biuf":
        raise ArgumentTypeError(f"attribute '{name}' is {value!r:.60}; expected numbers")
    return array


def take_inputs(
    described: Description, inputs: Sequence[Any], keywords: dict[str, Any], is_prepared: bool
) -> list[Any]:
    """Moves out of `keywords` the inputs that go by name, and then the attributes that vary."""
    name, given, most = described.name, list(inputs), len(described.inputs)
    if len(given) > most and described.attributes and not any(a.variadic for a in described.inputs):
        raise ArgumentTypeError(
            f"{name}: got {len(given)} inputs; expected at most {most}, and attributes by name"
        )
    for at, argument in enumerate(described.inputs):
        if argument.name in keywords and not argument.variadic:
            if at < len(inputs):
                raise ArgumentTypeError(f"{name}: input '{argument.name}' is given twice")
            given += [None] * (at - len(given)) + [keywords.pop(argument.name)]
    for at, attribute in enumerate(described.variables, most):
        value = keywords.get(attribute.name)
        if value is not None and (is_prepared or not is_constant(value, attribute.is_list)):
            values = sample_values(keywords.pop(attribute.name), attribute.name)
            given += [None] * (at - len(given)) + [values]
    return given
