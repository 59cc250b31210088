"""What the runtime says of plugins, operators and calls."""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


class ValueType(enum.IntEnum):
    """OD_VALUE_*."""

    BOOL = 1
    INT = 2
    FLOAT = 3
    STRING = 4
    DTYPE = 5
    INTS = 6
    FLOATS = 7


def _real(text: str) -> float:
    dividend, _, divisor = text.partition("/")
    return float(dividend) / float(divisor or 1)


_FROM_TEXT: dict[ValueType, Callable[[str], Any]] = {
    ValueType.BOOL: lambda text: text in ("true", "True", "1"),
    ValueType.INT: int,
    ValueType.FLOAT: _real,
    ValueType.STRING: str,
    ValueType.DTYPE: str,
    ValueType.INTS: lambda text: tuple(map(int, text.split(","))) if text else (),
    ValueType.FLOATS: lambda text: tuple(map(_real, text.split(","))) if text else (),
}


@dataclass(frozen=True)
class PluginInfo:
    """A loaded plugin."""

    name: str
    version: str
    doc: str
    path: str


@dataclass(frozen=True)
class Argument:
    """An input or an output. With no `dtypes` it takes any, or those of the kernels."""

    name: str
    doc: str = ""
    dtypes: tuple[str, ...] = ()
    optional: bool = False
    variadic: bool = False
    host: bool = False
    per_batch: bool = False
    sets_shape: bool = False  # the outputs' shapes depend on its elements
    shape_only: bool = False
    like: str | None = None  # the input whose shape it has
    shape: str | None = None  # a formula for an output's extents
    length: str | None = None  # the output that says how many of this one's rows count
    updates: bool = False  # it is the input `like`, updated in place


@dataclass(frozen=True)
class Attribute:
    """An attribute. `type` is bool, int, float, string, dtype, ints or floats."""

    name: str
    doc: str
    type: str
    required: bool
    default: Any
    choices: tuple[str, ...]
    range: tuple[float, float] | None
    variable: bool = False  # it also takes a value for each sample

    @property
    def is_list(self) -> bool:
        return self.type in ("ints", "floats")


@dataclass(frozen=True)
class Kernel:
    """One implementation. Its name starts with its kind of device; no `dtypes` means all."""

    name: str
    dtypes: tuple[str, ...]
    can_be_captured: bool = False  # into a CUDA graph

    @property
    def device(self) -> str:
        return self.name.partition(" ")[0]


@dataclass(frozen=True)
class Description:
    """An operator's descriptor."""

    name: str
    version: int
    doc: str
    is_random: bool
    has_shape_rule: bool
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attributes: tuple[Attribute, ...]
    kernels: tuple[Kernel, ...]
    backward: str | None = None

    @property
    def variables(self) -> tuple[Attribute, ...]:
        """In the order of the inputs that they may be, after the declared ones."""
        return tuple(attribute for attribute in self.attributes if attribute.variable)


@dataclass(frozen=True)
class KernelChoice:
    """A kernel, and why it was not chosen; None for the one that was."""

    kernel: str
    refusal: str | None


@dataclass(frozen=True)
class Copy:
    """The copies of one argument for one reason, summed over the batch."""

    argument: str
    reason: str
    source: str
    target: str
    bytes: int


@dataclass(frozen=True)
class Explanation:
    """How a call would run. Unless `is_complete`, copies of the outputs could not be counted."""

    device: str
    kernel_device: str
    kernel: str | None
    kernel_calls: int
    fallback: bool
    bytes_copied: int
    is_complete: bool
    choices: tuple[KernelChoice, ...]
    copies: tuple[Copy, ...]

    def __str__(self) -> str:
        lines = [f"on {self.device}", f"kernel: {self.kernel}"]
        lines += [f"not chosen: {c.kernel}: {c.refusal}" for c in self.choices if c.refusal]
        lines.append(f"fallback: yes, to {self.kernel_device}" if self.fallback else "fallback: no")
        lines += [
            f"copy: {c.argument}: {c.bytes} bytes, {c.source} -> {c.target} ({c.reason})"
            for c in self.copies
        ] or ["copies: none"]
        return "\n  ".join(lines)


def _read_attribute(
    name: str, doc: str, number: int, required: bool, default: str | None, *rest: Any
) -> Attribute:
    kind = ValueType(number)
    value = None if default is None else _FROM_TEXT[kind](default)
    return Attribute(name, doc, kind.name.lower(), required, value, *rest)


def read_description(parts: tuple[Any, ...]) -> Description:
    """From the native code's tuples."""
    name, version, doc, is_random, has_shape_rule, inputs, outputs, attributes, kernels = parts[:-1]
    return Description(
        name,
        version,
        doc,
        is_random,
        has_shape_rule,
        tuple(Argument(*each) for each in inputs),
        tuple(Argument(*each) for each in outputs),
        tuple(_read_attribute(*each) for each in attributes),
        tuple(Kernel(*each) for each in kernels),
        parts[-1],
    )


def read_explanation(parts: tuple[Any, ...]) -> Explanation:
    """From the native code's tuples."""
    choices = tuple(KernelChoice(*each) for each in parts[-2])
    copies = tuple(Copy(*each) for each in parts[-1])
    fields: tuple[Any, ...] = (*parts[:-2], choices, copies)
    return Explanation(*fields)
