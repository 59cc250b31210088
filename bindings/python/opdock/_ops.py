"""Operators, how they are found by name, and operators that have been prepared."""

from inspect import Signature
from typing import Any, TypeVar

from . import _native
from ._descriptions import (
    Argument,
    Attribute,
    Explanation,
    Kernel,
    PluginInfo,
    read_description,
    read_explanation,
)
from ._errors import ArgumentTypeError
from ._help import help_of, signature_of

_Self = TypeVar("_Self")


class _Runnable(_native.Callable):
    def explain(self, /, *inputs: Any, **keywords: Any) -> Explanation:
        """Says how the call with these arguments would run, and does not run it."""
        return read_explanation(self._handle.explain(inputs, keywords))

    # With this, help() and inspect take it for a function.
    def __get__(self: _Self, instance: object, owner: type | None = None) -> _Self:
        return self


class Op(_Runnable):
    """An operator. Call it with arrays, or with lists of them for a batch."""

    def __init__(self, handle: _native.Handle) -> None:
        self._described = read_description(handle.describe())
        self.__name__ = self.name.rpartition(".")[2]
        self.__qualname__ = self.name
        self.__doc__ = help_of(self._described)

    @property
    def name(self) -> str:
        return self._described.name

    @property
    def version(self) -> int:
        return self._described.version

    @property
    def inputs(self) -> tuple[Argument, ...]:
        return self._described.inputs

    @property
    def outputs(self) -> tuple[Argument, ...]:
        return self._described.outputs

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self._described.attributes

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        return self._described.kernels

    @property
    def plugin(self) -> PluginInfo:
        return PluginInfo(*self._handle.plugin())

    @property
    def __signature__(self) -> Signature:
        return signature_of(self._described)

    def prepare(self, /, *, device: Any = None, **attributes: Any) -> "Prepared":
        """Checks the attributes once, for many calls. Without a device, each call finds its own."""
        return Prepared(self._handle.prepare({**attributes, "device": device}), self)

    def __repr__(self) -> str:
        return f"<opdock.Op {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return op, (self.name,)


class Prepared(_Runnable):
    """An operator with its attributes. Any number of threads may call it at once."""

    def __init__(self, handle: _native.Handle, op: Op) -> None:
        self.op = op
        self.__name__ = op.__name__

    @property
    def attributes(self) -> dict[str, Any]:
        """Every attribute, defaults included."""
        return self._handle.attributes()

    @property
    def device(self) -> str | None:
        return self._handle.device()

    @property
    def __signature__(self) -> Signature:
        return signature_of(self.op._described, prepared=True)

    def __repr__(self) -> str:
        given = {**self.attributes, "device": self.device}
        words = (f" {name}={value!r}" for name, value in given.items() if value is not None)
        return f"<opdock.Prepared {self.op.name}{''.join(words)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _prepare, (self.op, self.device, self.attributes)


def _prepare(op: Op, device: str | None, attributes: dict[str, Any]) -> Prepared:
    return op.prepare(device=device, **attributes)


# By name. An entry pins its plugin, so this is emptied whenever one may be going.
_known: dict[str, Op] = {}


def op(name: str) -> Op:
    """The operator of that name, such as "image.sobel"."""
    if not isinstance(name, str):
        raise ArgumentTypeError(f"the operator's name is {name!r}; expected a string")
    handle = _native.find(name)
    known = _known.get(name)
    if known is None or known._handle.identity() != handle.identity():
        known = _known[name] = Op(handle)
    return known


def remember(named: Op) -> None:
    """Makes `op` return this very object."""
    _known[named.name] = named


def forget(name: str | None = None) -> None:
    """Drops an operator that is going, or all whose names have gone."""
    listed = set(list_ops())
    for each in list(_known):
        if each == name or each not in listed:
            _known.pop(each, None)


def list_ops() -> list[str]:
    """The name of every operator, in order."""
    return [name for name, _ in _native.operators()]
