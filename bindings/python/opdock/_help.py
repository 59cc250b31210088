"""An operator's signature and help, from its descriptor."""

import keyword
from collections.abc import Container, Sequence
from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any, Literal

from ._descriptions import Argument, Attribute, Description

_ANNOTATIONS: dict[str, Any] = {
    "bool": bool,
    "int": int,
    "float": float,
    "string": str,
    "dtype": Any,
    "ints": int | Sequence[int],
    "floats": float | Sequence[float],
}
_OPTIONS = {
    "out": "Where to write the results.",
    "stream": "The stream to queue on; by default the arrays' library's current one.",
    "device": "Where to run; by default where the inputs lie.",
    "seed": "Fixes the random values.",
}


def input_parameter(argument: Argument, options: Container[str]) -> Parameter:
    """An input goes by position too, so its name may give way to Python's own words."""
    clashes = keyword.iskeyword(argument.name) or argument.name in options
    name = argument.name + "_" * clashes
    if argument.variadic:
        return Parameter(name, Parameter.VAR_POSITIONAL)
    default = None if argument.optional else Parameter.empty
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default)


def _attribute_parameter(attribute: Attribute) -> Parameter:
    annotation = Any if attribute.variable else _ANNOTATIONS[attribute.type]
    if attribute.choices and attribute.type == "string":
        annotation = Literal[attribute.choices]
    if not attribute.required and attribute.default is None and annotation is not Any:
        annotation |= None
    default = Parameter.empty if attribute.required else attribute.default
    return Parameter(attribute.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _options(described: Description, prepared: bool) -> list[str]:
    left_out = {"seed": not described.is_random, "device": prepared, "out": not described.outputs}
    return [name for name in _OPTIONS if not left_out.get(name)]


def signature_of(described: Description, prepared: bool = False) -> Signature:
    """Inputs by position, and the rest by keyword."""
    attributes = described.attributes
    if prepared:
        attributes = tuple(replace(a, required=False, default=None) for a in described.variables)
    parameters = [input_parameter(argument, _OPTIONS) for argument in described.inputs]
    parameters += [_attribute_parameter(a) for a in attributes if not keyword.iskeyword(a.name)]
    parameters += [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None)
        for name in _options(described, prepared)
    ]
    if any(keyword.iskeyword(attribute.name) for attribute in attributes):
        parameters.append(Parameter("_attributes", Parameter.VAR_KEYWORD))
    return Signature(parameters)


def _entry(name: str, notes: list[str], doc: str) -> str:
    heading = f"{name} ({'; '.join(notes)})" if notes else name
    return f"    {heading}: {doc}" if doc else f"    {heading}"


def _argument_entry(argument: Argument) -> str:
    notes = [", ".join(argument.dtypes)] if argument.dtypes else []
    notes += ["optional"] * argument.optional + ["on the host"] * argument.host
    notes += ["one for the batch"] * argument.per_batch
    return _entry("*" * argument.variadic + argument.name, notes, argument.doc)


def _attribute_entry(attribute: Attribute) -> str:
    notes = [" | ".join(attribute.choices) or attribute.type]
    if attribute.range:
        notes.append("{:g} to {:g}".format(*attribute.range))
    notes += ["variable"] * attribute.variable
    if not attribute.required:
        notes.append("optional" if attribute.default is None else f"default {attribute.default!r}")
    return _entry(attribute.name, notes, attribute.doc)


def help_of(described: Description) -> str:
    """The docstring."""
    arguments = [*map(_argument_entry, described.inputs)]
    arguments += map(_attribute_entry, described.attributes)
    arguments += (_entry(name, [], _OPTIONS[name]) for name in _options(described, False))
    sections = {
        "Args": arguments,
        "Returns": [*map(_argument_entry, described.outputs)],
        "Kernels": [_entry(k.name, [], ", ".join(k.dtypes)) for k in described.kernels],
    }
    blocks = ["\n".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([described.doc or described.name, *blocks])
