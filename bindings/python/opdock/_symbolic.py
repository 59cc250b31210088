"""Outputs' shapes where some extents are a framework's symbols, as far as the descriptor says."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ._descriptions import Argument
from ._ops import Prepared
from ._values import Spec


@dataclass(frozen=True)
class Symbols:
    """How a framework handles its symbolic extents."""

    # A number that one may stand for, and that binds nothing. The second is for what has no hint.
    example: Callable[[Any, int], int]
    fixed: Callable[[Any], int]  # its number, to which the compiled code is then bound
    least: Callable[[Any, Any], Any]
    most: Callable[[Any, Any], Any]


def declared_shape(
    prepared: Prepared, output: Argument, inputs: Sequence[Spec | None], symbols: Symbols
) -> tuple[Any, ...] | None:
    """For one sample. None where only a shape rule knows it."""
    names = (each.name for each in prepared.op.inputs)
    shapes = {name: spec.shape for name, spec in zip(names, inputs, strict=False) if spec}
    if output.like is not None:
        return shapes[output.like]
    if output.shape is None:
        return None
    # The runtime has checked the formula. Its names may be Python's keywords.
    code = re.sub(r"\b[A-Za-z_]\w*\b(?!\s*\()", r"values['\g<0>']", output.shape)
    code = re.sub(r"\b0+(?=\d)", "", code)
    scope = {"values": prepared.attributes | shapes, "min": symbols.least, "max": symbols.most}
    items = eval(f"[{code}]", {"__builtins__": {}, **scope})
    return tuple(one for item in items for one in (item if isinstance(item, Sequence) else [item]))
