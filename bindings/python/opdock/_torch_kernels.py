"""An operator as PyTorch's dispatcher sees it: a schema, a kernel, and a fake kernel."""

import functools
import keyword
from collections.abc import Sequence
from typing import Any

import torch

from . import _bridging
from ._descriptions import Argument
from ._errors import ArgumentTypeError, UnsupportedError
from ._ops import Op
from ._symbolic import Symbols
from ._values import Spec

# A list takes one number too, and a dtype its name or PyTorch's dtype.
_TYPES = {
    "bool": "bool?",
    "int": "int?",
    "float": "float?",
    "string": "str?",
    "dtype": "Union(str, int)?",
    "ints": "int[1]?",
    "floats": "float[1]?",
}
_DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
    *("float8_e4m3fn", "float8_e5m2"),
]
# The dispatcher passes a dtype as its number.
with torch._C._DisableTorchDispatch():
    _DTYPE_NAMES = {
        torch.ops.prim.dtype(torch.empty(0, dtype=getattr(torch, n))): n for n in _DTYPES
    }


def name_in_schema(name: str) -> str:
    """Compiled code is Python, in which a keyword cannot be passed by name."""
    return f"{name}_" if keyword.iskeyword(name) else name if name.isidentifier() else f"_{name}"


def _map(function: Any, value: Any) -> Any:
    if isinstance(value, list):
        return [function(one) for one in value]
    return None if value is None else function(value)


def _spec_of(tensor: Any) -> Spec:
    return Spec(tuple(tensor.shape), str(tensor.dtype).removeprefix("torch."))


def _example(extent: Any, stand_in: int) -> int:
    """One that depends on data has no hint."""
    hint = extent if isinstance(extent, int) else extent.node.hint
    return stand_in if hint is None else int(hint)


_SYMBOLS = Symbols(_example, int, torch.sym_min, torch.sym_max)


def _rows_of(spec: Spec) -> list[Spec]:
    return [Spec(spec.shape[1:], spec.dtype)] * spec.shape[0]


class Kernels:
    """They take the inputs, the seed, and with `takes_values` a tensor for each variable attribute.

    The dispatcher leaves out trailing defaults.
    """

    def __init__(self, op: Op, batch: bool, takes_values: bool = False) -> None:
        self.op, self.batch, self.is_random = op, batch, op._described.is_random
        self.variables = [each.name for each in op._described.variables if takes_values]
        self._is_variadic = any(argument.variadic for argument in op.inputs)
        if batch and self._is_variadic:
            raise UnsupportedError(f"{op.name}: batch=True cannot take a variadic input")
        self._renamed = {
            name_in_schema(each.name): each
            for each in op.attributes
            if each.type == "dtype" or name_in_schema(each.name) != each.name
        }
        self._shaping = [at for at, argument in enumerate(op.inputs) if argument.sets_shape]
        self._is_plain = not (batch or self.is_random or self._is_variadic or self._shaping)
        self._updated = {each.like for each in op.outputs if each.updates}
        self._is_plain &= not (self.variables or self._updated)

    def refuse_gradients_of_updates(self) -> None:
        if self._updated:
            raise UnsupportedError(
                f"{self.op.name} updates an input in place, so it has no gradient; call it under "
                "torch.no_grad()"
            )

    def _returned(self, outputs: Sequence[Any]) -> Any:
        """PyTorch's results may not alias its inputs, so an updated one is not among them."""
        own = [one for one, each in zip(outputs, self.op.outputs, strict=True) if not each.updates]
        return own[0] if len(own) == 1 else tuple(own) or None

    def is_list(self, argument: Argument) -> bool:
        return self.batch and not argument.per_batch

    def schema(self) -> str:
        """Attributes default to None, which leaves them to the operator."""

        def declare(argument: Argument) -> str:
            name = name_in_schema(argument.name)
            if argument.variadic:
                return f"Tensor[] {name}"
            kind = f"Tensor(_{name}!)" if argument.name in self._updated else "Tensor"
            kind += "[]" * self.is_list(argument)
            return f"{kind}? {name}=None" if argument.optional else f"{kind} {name}"

        op = self.op
        parameters = [*map(declare, op.inputs), *["Tensor? seed=None"] * self.is_random]
        parameters += [f"Tensor? {name_in_schema(name)}_values=None" for name in self.variables]
        parameters += ["*"] * bool(op.attributes)
        parameters += [f"{_TYPES[a.type]} {name_in_schema(a.name)}=None" for a in op.attributes]
        results = ", ".join(
            "Tensor[]" if self.is_list(each) else "Tensor"
            for each in op.outputs
            if not each.updates
        )
        return f"({', '.join(parameters)}) -> ({results})"

    def attributes(self, given: dict[str, Any]) -> dict[str, Any]:
        """As the operator takes them."""
        read = {}
        for name, value in given.items():
            if attribute := self._renamed.get(name):
                name = attribute.name
                value = _DTYPE_NAMES.get(value, value) if attribute.type == "dtype" else value
            read[name] = value
        return read

    def values(self, arguments: Sequence[Any]) -> dict[str, Any]:
        """The variable attributes that are given as tensors."""
        tensors = zip(
            self.variables, arguments[len(self.op.inputs) + self.is_random :], strict=False
        )
        return {name: tensor for name, tensor in tensors if tensor is not None}

    def _split(self, arguments: Sequence[Any]) -> tuple[list[Any], Any]:
        count = len(self.op.inputs)
        inputs = list(arguments[:count])
        seed = arguments[count] if len(arguments) > count and self.is_random else None
        _bridging.check_seed(self.op, seed)
        if seed is not None and (seed.numel() != 1 or "int" not in str(seed.dtype)):
            raise ArgumentTypeError(
                f"{self.op.name}: seed is {seed.dtype}{list(seed.shape)}; expected one integer"
            )
        if self._is_variadic:
            inputs += inputs.pop()
        for at, argument in enumerate(self.op.inputs[: len(inputs)]):
            if argument.optional and isinstance(inputs[at], list) and not inputs[at]:
                inputs[at] = None
            if argument.sets_shape and inputs[at] is not None:
                _bridging.refuse_shaping(self.op, argument)
        return inputs, seed

    def _allocate(
        self, inputs: list[Any], attributes: dict[str, Any], values: dict[str, Any], is_fake: bool
    ) -> list[Any]:
        """None for what the call itself must give."""
        op = self.op
        extra = [None] * (len(op.inputs) - len(inputs)) + [*map(values.get, self.variables)]
        given = [_map(_spec_of, each) for each in inputs + (extra if values else [])]
        specs = _bridging.output_specs(
            op.prepare(**attributes), _bridging.by_sample(op, given, _rows_of), _SYMBOLS
        )
        # The call runs where the elements lie, or else where a shape-only input does.
        placing = [
            (argument.shape_only, at, (each[0] if isinstance(each, list) else each).device)
            for at, each in enumerate(inputs)
            if each is not None and not (argument := _bridging.argument_at(op.inputs, at)).host
        ]
        device = min(placing)[2] if placing else "cpu"

        def empty(spec: Spec, argument: Argument) -> Any:
            shape = list(spec.shape)
            if argument.length:
                most, shape[0] = shape[0], torch.library.get_ctx().new_dynamic_size()
                torch._check(shape[0] <= most)
            where = "cpu" if argument.host else device
            return torch.empty(shape, dtype=getattr(torch, spec.dtype), device=where)

        return [
            None
            if argument.updates or (argument.length and not is_fake)
            else _map(functools.partial(empty, argument=argument), spec)
            for spec, argument in zip(specs, op.outputs, strict=True)
        ]

    def fake(self, /, *arguments: Any, **given: Any) -> Any:
        inputs, values = self._split(arguments)[0], self.values(arguments)
        return self._returned(self._allocate(inputs, self.attributes(given), values, True))

    def run(self, /, *arguments: Any, **given: Any) -> Any:
        if torch._C._any_requires_grad(*arguments):
            arguments = tuple(_map(torch.Tensor.detach, each) for each in arguments)
        attributes = self.attributes(given) if self._renamed else given
        if self._is_plain:
            return self.op(*arguments, **attributes)
        inputs, seed = self._split(arguments)
        out, values = None, self.values(arguments)
        if self.batch:
            # A plain call would give views of one tensor, and PyTorch's results may not alias.
            outputs = self._allocate(inputs, attributes, values, False)
            out = outputs[0] if len(outputs) == 1 else tuple(outputs)
        number = None if seed is None else seed.item() % 2**64
        results = self.op(*inputs, out=out, seed=number, **attributes | values)
        outputs = [results] if len(self.op.outputs) == 1 else list(results)
        for at, argument in enumerate(self.op.outputs):
            if self.batch and argument.length:
                outputs[at] = _map(torch.clone, outputs[at])
        return self._returned(outputs)
