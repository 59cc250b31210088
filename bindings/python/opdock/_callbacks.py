"""Python functions as operators."""

import dataclasses
import functools
import inspect
import re
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, overload

from . import _arrays, _native, _ops
from ._arrays import Arrays
from ._descriptions import Argument
from ._devices import current_stream
from ._errors import ArgumentTypeError, ArgumentValueError
from ._ops import Op
from ._parameters import AttributeParts, parameters_of
from ._shape_rules import apply_rule

Function = Callable[..., Any]

_MOST_OUTPUTS = 1024


class _Loading(threading.local):
    plugin = 0  # the address of the plugin whose .py file this thread is running


loading = _Loading()


@dataclasses.dataclass(frozen=True)
class Definition:
    """What the native code makes a descriptor from."""

    name: str
    doc: str
    is_listed: bool
    inputs: Sequence[Argument]
    defaults: tuple[Any, ...]
    outputs: Sequence[str]
    attributes: Sequence[AttributeParts]
    kernels: Sequence[_arrays.KernelParts]
    function: "functools.partial[Any]"  # which, unlike some functions, can be referred to weakly
    original: Function
    shapes: Function | None
    enter: Function
    takes_batch: bool
    takes_seed: bool
    synchronizes: bool
    is_concurrent: bool
    variable: set[str]


class PythonOp(Op):
    """An operator whose kernel is a Python function."""

    def __init__(self, handle: _native.Handle, definition: Definition, owner: int) -> None:
        super().__init__(handle)
        self._definition = definition
        self._owner = owner
        self.function: Function = definition.original
        self.__module__ = getattr(self.function, "__module__", None) or __name__

    @classmethod
    def _add(cls, definition: Definition, owner: int) -> "PythonOp":
        """Hands the definition to the Python plugin."""
        given = definition
        # Only this object reaches an unnamed one. So the plugin need not keep the functions alive,
        # which would hide any cycle through them from the collector.
        if not definition.is_listed:
            function: Any = weakref.proxy(definition.function)
            shapes = definition.shapes and weakref.proxy(definition.shapes)
            given = dataclasses.replace(definition, function=function, shapes=shapes)
        else:
            _free_name(definition.name, owner)
        added = cls(_native.add_python_op(owner, given), definition, owner)
        if definition.is_listed and owner == 0:
            _ops.remember(added)
        return added

    def unregister(self) -> None:
        """Frees the operator's name. This object keeps working."""
        listed = self._definition.is_listed and self.name in _ops.list_ops()
        if listed and _native.find(self.name).identity() == self._handle.identity():
            _native.remove_python_op(self._owner, self.name)
            _ops.forget(self.name)

    def __reduce__(self) -> Any:
        # A decorated function's name leads to the operator, so pickle finds that as it would have.
        path = getattr(self.function, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), path, None) is self:
            return path
        if self._definition.is_listed:
            return super().__reduce__()
        return PythonOp._add, (self._definition, 0)


def _free_name(name: str, owner: int) -> None:
    """Outside a plugin's file, a Python operator gives way to a new one, as in a notebook."""
    for taken in {name, f"python.{name}" if owner == 0 else name} & set(_ops.list_ops()):
        earlier = _ops.op(taken)
        if owner != 0 or not isinstance(earlier, PythonOp):
            raise ArgumentValueError(
                f"python_op: the name '{name}' is taken by a plugin's operator"
            )
        earlier.unregister()


def _tell(function: Function, options: list[str], /, *inputs: Any, **keywords: Any) -> Any:
    known = {"device": _native.current_device(), "stream": current_stream()}
    return function(*inputs, **keywords, **{name: known[name] for name in options})


def _check(function: Any, num_outputs: Any, name: Any, shapes: Any) -> None:
    if not callable(function):
        raise ArgumentTypeError(f"python_op: {function!r} is not callable")
    if not isinstance(num_outputs, int) or isinstance(num_outputs, bool):
        raise ArgumentTypeError(f"python_op: num_outputs is {num_outputs!r}; expected an integer")
    if not 0 <= num_outputs <= _MOST_OUTPUTS:
        raise ArgumentValueError(
            f"python_op: num_outputs is {num_outputs}; expected 0 to {_MOST_OUTPUTS}"
        )
    if not isinstance(name, str | None):
        raise ArgumentTypeError(f"python_op: name is {name!r}; expected a string")
    if shapes is not None and not callable(shapes):
        raise ArgumentTypeError(f"python_op: shapes is {shapes!r}; expected a function")


def _name_of(function: Function) -> str:
    inner = function.func if isinstance(function, functools.partial) else function
    name = re.sub(r"\W", "", getattr(inner, "__name__", type(inner).__name__), flags=re.ASCII)
    return name if name.isidentifier() else "function"


@overload
def python_op(
    fn: Function,
    num_outputs: int = ...,
    batch: bool = ...,
    arrays: Arrays = ...,
    synchronize: bool = ...,
    devices: Iterable[str] | None = ...,
    name: str | None = ...,
    shapes: Function | None = ...,
    concurrent: bool = ...,
    variable: str | Iterable[str] = ...,
) -> PythonOp: ...
@overload
def python_op(
    fn: None = ...,
    num_outputs: int = ...,
    batch: bool = ...,
    arrays: Arrays = ...,
    synchronize: bool = ...,
    devices: Iterable[str] | None = ...,
    name: str | None = ...,
    shapes: Function | None = ...,
    concurrent: bool = ...,
    variable: str | Iterable[str] = ...,
) -> Callable[[Function], PythonOp]: ...
def python_op(
    fn: Function | None = None,
    num_outputs: int = 1,
    batch: bool = False,
    arrays: Arrays = "auto",
    synchronize: bool = False,
    devices: Iterable[str] | None = None,
    name: str | None = None,
    shapes: Function | None = None,
    concurrent: bool = False,
    variable: str | Iterable[str] = (),
) -> PythonOp | Callable[[Function], PythonOp]:
    """Makes an operator of a function; also a decorator.

    Args:
        fn: Its positional parameters are the inputs, and its keyword-only ones the attributes. One
            named seed, device or stream is told that of the call. It returns an array, a tuple of
            `num_outputs` of them, or None if there are none.
        num_outputs: How many results it returns.
        batch: Call it once a batch, with a list for each input and output, not once a sample.
        arrays: What it receives. "auto" is NumPy on the CPU and CuPy on CUDA, and "dlpack" is
            `opdock.Tensor`.
        synchronize: Wait for the stream before and after the function.
        devices: Where the function itself runs; on other devices it runs by fallback.
        name: Enters it in the registry, where `opdock.op` and C code find it. It replaces an
            earlier Python operator of that name.
        shapes: Takes a `Spec` for each input, and the attributes, and returns for each output a
            `Spec`, a shape of the first input's dtype, or None where it cannot tell.
        concurrent: The function is thread-safe, so graphs and loaders may call it on several
            threads at once. Otherwise they call one Python operator at a time.
        variable: The attributes that may have a value for each sample. With `batch`, each of them
            is a list.
    """
    varying = {variable} if isinstance(variable, str) else set(variable)
    options = (num_outputs, batch, arrays, synchronize, devices, name, shapes, concurrent)
    if fn is None:
        return lambda function: python_op(function, *options, varying)
    _check(fn, num_outputs, name, shapes)
    parameters = parameters_of(fn)
    if unknown := varying - {parts[0] for parts in parameters.attributes}:
        raise ArgumentValueError(
            f"python_op: variable= names {unknown.pop()!r}, which is not a keyword-only parameter "
            "with a number's default or type"
        )
    told = [option for option in parameters.options if option != "seed"]
    doc = None if isinstance(fn, functools.partial) else inspect.getdoc(fn)
    called = functools.partial(_arrays.call_without_writes, fn) if arrays == "torch" else fn
    definition = Definition(
        name=_name_of(fn) if name is None else name,
        doc=(doc or "").partition("\n")[0],
        is_listed=name is not None,
        inputs=parameters.inputs,
        defaults=tuple(parameters.defaults),
        outputs=["y"] if num_outputs == 1 else [f"y{index}" for index in range(num_outputs)],
        attributes=parameters.attributes,
        kernels=_arrays.kernels_of(arrays, devices),
        function=functools.partial(_tell, called, told) if told else functools.partial(called),
        original=fn,
        shapes=shapes and functools.partial(apply_rule, shapes, num_outputs),
        enter=functools.partial(_arrays.enter, arrays),
        takes_batch=bool(batch),
        takes_seed="seed" in parameters.options,
        synchronizes=bool(synchronize),
        is_concurrent=bool(concurrent),
        variable=varying,
    )
    return PythonOp._add(definition, loading.plugin if name is not None else 0)
