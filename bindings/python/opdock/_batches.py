"""The form in which a loader hands out its batches."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

from . import _native
from ._errors import ArgumentTypeError, ArgumentValueError
from ._named import named
from ._values import device_name, need

BatchArrays = Literal["opdock", "numpy", "torch", "cupy", "jax"]

_HOMES = {"numpy": ["cpu"], "torch": ["cpu", "cuda"], "cupy": ["cuda"], "jax": ["cpu", "cuda"]}


def check_arrays(arrays: BatchArrays, device: Any) -> None:
    if arrays not in get_args(BatchArrays):
        choices = ", ".join(map(repr, get_args(BatchArrays)))
        raise ArgumentValueError(f"Loader: arrays is {arrays!r}; expected one of {choices}")
    if arrays == "opdock":
        return
    if device is not None:
        name = device if isinstance(device, str) else device_name(device)
        if name.partition(":")[0] not in _HOMES[arrays]:
            raise ArgumentValueError(f"Loader: arrays={arrays!r} cannot be on {name}")
    need(arrays, f"a loader with arrays={arrays!r}")


def _to_jax(tensor: _native.Tensor) -> Any:
    """Unless told otherwise, JAX narrows the 64-bit dtypes, whatever their values."""
    jax = need("jax", "a loader")
    narrow = jax.dtypes.canonicalize_dtype(tensor.dtype)
    if narrow.name != tensor.dtype:
        numpy, wide = need("numpy", "a loader"), tensor.numpy()
        with numpy.errstate(over="ignore"):
            kept = wide.astype(narrow)
        is_lost = kept != wide if narrow.kind in "iu" else numpy.isinf(kept) != numpy.isinf(wide)
        if is_lost.any():
            raise ArgumentValueError(
                f"Loader: a batch holds {wide[is_lost][0]}, which JAX's {narrow} cannot; set "
                "jax_enable_x64, or take arrays='numpy'"
            )
    return jax.dlpack.from_dlpack(tensor)


def as_jax(field: Any) -> Any:
    if isinstance(field, list):
        return [
            as_jax(sample) if isinstance(sample, _native.Tensor) else sample for sample in field
        ]
    return _to_jax(field)


def checked_lists(lists: Any) -> list[str | int]:
    wanted = [lists] if isinstance(lists, str | int) else lists or []
    if not isinstance(wanted, Iterable) or not all(isinstance(x, str | int) for x in wanted):
        raise ArgumentTypeError(f"Loader: lists is {lists!r}; expected names or places of outputs")
    return list(wanted)


def batch_of(fields: list[Any], known: Sequence[str], lists: Sequence[str | int]) -> Any:
    """`known` are the names of the first fields."""
    names = (*known, *(f"field{at}" for at in range(len(known), len(fields))))[: len(fields)]
    for wanted in lists:
        if wanted not in (*names, *range(-len(names), len(names))):
            raise ArgumentValueError(
                f"Loader: lists has {wanted!r}, but a batch has " + ", ".join(map(repr, names))
            )
        place = names.index(wanted) if isinstance(wanted, str) else wanted
        fields[place] = list(fields[place])
    return fields[0] if len(fields) == 1 else named(names, fields)
