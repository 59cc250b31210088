"""Operators within `jax.jit` and `jax.vmap`, through one XLA FFI handler."""

from . import _bridging

_bridging.need_extra("jax")

import collections
import ctypes
import functools
import hashlib
import numbers
import threading
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import jaxlib
import numpy as np

from . import _native
from ._checks import whole_number
from ._compiling import compiled
from ._errors import ArgumentTypeError, PluginError, UnsupportedError
from ._jax_gradients import differentiable
from ._ops import Op, Prepared
from ._symbolic import Symbols
from ._values import Spec, as_numpy
from ._variables import take_inputs

__all__ = ["op"]

_TARGET = "opdock"
_lock = threading.Lock()
_by_identity: dict[int, "_Bridge"] = {}
_uses_of_name: collections.Counter[str] = collections.Counter()


@functools.cache
def _handler() -> ctypes.CDLL:
    sources = {"handler.cpp": ["-I", jax.ffi.include_dir()]}
    library = ctypes.CDLL(compiled("jax", jaxlib.__version__, sources))
    library.opdock_jax_add.argtypes = ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p
    library.opdock_jax_add.restype = ctypes.c_bool
    for platform, entry in {"cpu": library.opdock_jax_cpu, "CUDA": library.opdock_jax_cuda}.items():
        jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(entry), platform=platform)
    return library


def _seed_words(name: str, seed: jax.Array) -> jax.Array:
    """The high and the low 32 bits."""
    if jnp.issubdtype(seed.dtype, jax.dtypes.prng_key) and seed.ndim == 0:
        words = jax.random.key_data(seed)
        return words if words.shape == (2,) else jax.random.bits(seed, (2,), jnp.uint32)
    if seed.shape == (2,) and seed.dtype == jnp.uint32:
        return seed
    if seed.ndim != 0 or not jnp.issubdtype(seed.dtype, jnp.integer):
        raise ArgumentTypeError(
            f"{name}: seed is {seed.dtype}{list(seed.shape)}; expected one integer, or one key"
        )
    high = seed >> 32 if seed.dtype.itemsize == 8 else jnp.where(seed < 0, -1, 0)
    return jnp.stack([high.astype(jnp.uint32), seed.astype(jnp.uint32)])


def _varying(array: Any, axes: frozenset[Any]) -> Any:
    missing = axes - jax.typeof(array).mat.varying
    return jax.lax.pcast(array, tuple(missing), to="varying") if missing else array


def _symbols_for(op: Op) -> Symbols:
    def fixed(extent: Any) -> int:
        if jax.export.is_symbolic_dim(extent):
            raise UnsupportedError(
                f"{op.name}: the extent {extent} is symbolic, so each output needs `like` or "
                "`shape` in the descriptor"
            )
        return int(extent)

    def example(extent: Any, stand_in: int) -> int:
        if not jax.export.is_symbolic_dim(extent):
            return int(extent)
        return int(extent._evaluate(dict.fromkeys(extent._get_vars(), stand_in)))

    return Symbols(example, fixed, jax.core.min_dim, jax.core.max_dim)


def _aliases(op: Op, inputs: list[Any], outputs: list[Any]) -> dict[int, int]:
    """From each operand that is updated to its result. XLA copies one that is needed later."""
    operands, results = (
        jax.tree.unflatten(structure := jax.tree.structure(tree), range(structure.num_leaves))
        for tree in (inputs, outputs)
    )
    by_name = dict(zip((each.name for each in op.inputs), operands, strict=False))
    return {
        operand: result
        for output, own in zip(op.outputs, results, strict=True)
        if output.updates and isinstance(own, list) == isinstance(by_name[output.like or ""], list)
        for operand, result in zip(
            *map(jax.tree.leaves, (by_name[output.like or ""], own)), strict=True
        )
    }


def _call(prepared: Prepared, key: int, fallback: int, inputs: list[Any], seed: Any) -> Any:
    """Traced once for each set of shapes. handler.cpp reads the operands and the attributes."""

    def struct_of(spec: Spec) -> jax.ShapeDtypeStruct:
        if jax.dtypes.canonicalize_dtype(spec.dtype).name != spec.dtype:
            raise UnsupportedError(
                f"{prepared.op.name}: an output is {spec.dtype}, which needs jax_enable_x64"
            )
        return jax.ShapeDtypeStruct(spec.shape, spec.dtype)

    def counts(arguments: Sequence[Any]) -> Any:
        return np.array([len(jax.tree.leaves(each)) for each in arguments], np.int32)

    specs = jax.tree.map(lambda x: Spec(tuple(x.shape), x.dtype.name), inputs)
    outputs = jax.tree.map(
        struct_of,
        _bridging.output_specs(prepared, specs, _symbols_for(prepared.op)),
        is_leaf=lambda x: isinstance(x, Spec),
    )
    results, structure = jax.tree.flatten(outputs)
    operands = jax.tree.leaves(inputs)
    operands += [] if seed is None else [_seed_words(prepared.op.name, seed)]
    # Within shard_map, the results differ between devices wherever an operand does.
    axes = frozenset().union(*(jax.typeof(each).mat.varying for each in operands))
    aliases = _aliases(prepared.op, inputs, outputs)
    # An operand that is updated must have each mapped axis, as its result does.
    method = "broadcast_all" if aliases else "expand_dims"
    made = jax.ffi.ffi_call(_TARGET, results, vmap_method=method, input_output_aliases=aliases)(
        *(_varying(each, axes) for each in operands),
        key=np.int64(key),
        inputs=counts(inputs),
        outputs=counts(outputs),
        samples=np.int32(_bridging.count_samples(prepared.op, inputs) or 1),
        rank=np.int32(results[0].ndim),
        fallback=np.int32(fallback),
    )
    outputs = structure.unflatten([_varying(each, axes) for each in made])
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _is_listing(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _is_numbers(value: Any) -> bool:
    first = value[0] if _is_listing(value) and value else value
    return isinstance(first, numbers.Number | np.bool_) and not isinstance(value, np.generic)


class _Bridge:
    def __init__(self, op: Op) -> None:
        self._op = op
        # The same in each run of a program, so that XLA's persistent cache works.
        self._label = f"{op.name} {_uses_of_name[op.name]}"
        _uses_of_name[op.name] += 1
        self._jitted: dict[tuple[str, int], Callable[..., Any]] = {}
        self.__name__, self.__doc__ = op.__name__, op.__doc__

    def __call__(self, /, *given: Any, seed: Any = None, **keywords: Any) -> Any:
        op = self._op
        inputs = take_inputs(op._described, given, keywords, False) if keywords else list(given)
        for name in ("out", "stream", "device"):
            if name in keywords:
                raise ArgumentTypeError(f"{op.name}: {name}= has no place here; XLA decides that")
        _bridging.check_seed(op, seed)
        # JAX would narrow NumPy's 64-bit integers.
        if isinstance(seed, np.ndarray | np.generic) and not seed.shape and seed.dtype.kind in "iu":
            seed = int(seed) % 2**64
        if isinstance(seed, int):
            number = whole_number(seed, f"{op.name}: seed", 0, 2**64 - 1)
            seed = np.array(divmod(number, 2**32), np.uint32)
        if any(isinstance(each, list | tuple | numbers.Number) for each in inputs):
            count = len(op.inputs) if op._described.variables else len(inputs)
            inputs = _bridging.by_sample(
                op, self._with_arrays(inputs[:count]) + inputs[count:], list
            )
        return self._function(op.prepare(**keywords))(inputs, seed)

    def _with_arrays(self, inputs: list[Any]) -> list[Any]:
        """Numbers take the dtype that they would in a plain call, and batches become lists."""
        arguments = [_bridging.argument_at(self._op.inputs, at) for at in range(len(inputs))]
        is_batch = any(_is_listing(each) and not _is_numbers(each) for each in inputs)
        shared = [each for each, a in zip(inputs, arguments, strict=True) if not a.dtypes]
        arrays = [x for x in jax.tree.leaves(shared) if hasattr(x, "dtype")]

        def convert(value: Any, dtypes: list[str], lists_samples: bool) -> Any:
            is_numbers = _is_numbers(value) and not (lists_samples and isinstance(value, list))
            if is_numbers and (found := as_numpy(value, dtypes)):
                return found[0]
            return [convert(one, dtypes, False) for one in value] if _is_listing(value) else value

        return [
            convert(each, list(argument.dtypes) or [x.dtype.name for x in arrays[:1]], is_batch)
            for each, argument in zip(inputs, arguments, strict=True)
        ]

    def _function(self, prepared: Prepared) -> Callable[..., Any]:
        known = repr(prepared.attributes), _native.fallback()
        if jitted := self._jitted.get(known):
            return jitted
        digest = hashlib.sha256(f"{self._label} {known[0]}".encode()).digest()
        key = int.from_bytes(digest[:7], "little")
        if not _handler().opdock_jax_add(
            key, self._op._handle.identity(), prepared._handle.address()
        ):
            raise PluginError(f"{self._op.name}: it cannot be prepared a second time")
        function: Callable[..., Any] = functools.partial(_call, prepared, key, known[1])
        if backward := self._op._described.backward:
            function = differentiable(function, prepared, _bridging.bridgeable(backward), op)
        return self._jitted.setdefault(known, jax.jit(function, inline=True))

    def __repr__(self) -> str:
        return f"<opdock.jax.op {self._op.name}>"


def op(name: str | Op) -> Callable[..., Any]:
    """The operator as a function of JAX arrays, which `jit` and `vmap` take.

    It is called as the operator is. Attributes are static, unless they are variable and given as
    arrays. A random operator needs `seed=`: an integer array or a key. `grad` works where the
    descriptor names a backward operator.
    """
    found = _bridging.bridgeable(name)
    with _lock:
        _handler()
        identity = found._handle.identity()
        if identity not in _by_identity:
            _by_identity[identity] = _Bridge(found)
        return _by_identity[identity]
