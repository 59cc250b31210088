"""Operators within `torch.compile`, `torch.export` and CUDA graphs, through `torch.library`."""

from . import _bridging

_bridging.need_extra("torch")

import functools
import threading
import uuid
from typing import Any

import torch

from ._ops import Op, list_ops
from ._torch_autograd import Backward, autograd_kernel
from ._torch_kernels import Kernels, name_in_schema
from ._torch_names import Variant

__all__ = ["op"]

_library = torch.library.Library("opdock", "FRAGMENT")
_lock = threading.RLock()
_registered: dict[tuple[int, int | None, bool], str] = {}
# Short names that an operator has beside its own, for as long as no other could mean them.
_aliases: dict[str, Any] = {}
_claimed: set[str] = set()


def _tags(kernels: Kernels) -> list[Any]:
    """PyTorch leaves out of its CUDA graphs what a capture would refuse."""
    found = kernels.op
    on_cuda = [kernel.can_be_captured for kernel in found.kernels if kernel.device == "cuda"]
    needs_host = kernels.is_random or any(a.host or a.length for a in found.inputs + found.outputs)
    is_safe = on_cuda and all(on_cuda) and not needs_host and not kernels.variables
    return [torch.Tag.pt2_compliant_tag, *([] if is_safe else [torch.Tag.cudagraph_unsafe])]


def _call(found: Op, batch: bool, /, *inputs: Any, **keywords: Any) -> Any:
    """It is looked up this late since an operator may be its own backward one."""
    return op(found, batch=batch)(*inputs, **keywords)


def _define(library: Any, name: str, found: Op, backward: Op | None, batch: bool) -> None:
    """The overload `values` takes the variable attributes as tensors."""
    for kind in ["default", *["values"] * bool(found._described.variables)]:
        kernels, rule = Kernels(found, batch, kind == "values"), None
        if backward is not None:
            rule = Backward(
                kernels, Kernels(backward, batch), functools.partial(_call, backward, batch)
            )
        whole = f"{name}.{kind}".removesuffix(".default")
        library.define(whole + kernels.schema(), tags=_tags(kernels))
        overload = getattr(getattr(torch.ops.opdock, name), kind)
        library.impl(whole, kernels.run, "CompositeExplicitAutograd")
        library.impl(whole, autograd_kernel(kernels, overload, rule), "Autograd", with_keyset=True)
        torch.library.register_fake(overload, kernels.fake, lib=library)


def _has_rival(variant: Variant) -> bool:
    short = variant.short_name()
    others = (Variant(name, None, False) for name in list_ops() if name != variant.name)
    return short in _claimed or any(other.short_name() == short for other in others)


def _register(found: Op, backward: Op | None, batch: bool) -> str:
    # These refuse a pair that does not fit, before any name is claimed.
    kernels = Kernels(found, batch)
    if backward is not None:
        Backward(kernels, Kernels(backward, batch), None)
    other = backward.name if backward and backward.name != found._described.backward else None
    variant = Variant(found.name, other, batch)
    name, short = variant.own_name(), variant.short_name()
    if name in _registered.values():
        # Only this process can tell a second operator of one name from the first.
        name = f"{short}_{uuid.uuid4().hex}"
    elif short in _aliases:
        _aliases.pop(short)._destroy()
    elif name != short and not _has_rival(variant):
        _aliases[short] = torch.library.Library("opdock", "FRAGMENT")
        _define(_aliases[short], short, found, backward, batch)
    _claimed.add(short)
    _define(_library, name, found, backward, batch)
    return name


# So a compiled function may call `op` itself.
@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _name_for(name: str | Op, backward: str | Op | None, batch: bool) -> str:
    found = _bridging.bridgeable(name)
    backward = backward or found._described.backward
    back = None if backward is None else _bridging.bridgeable(backward)
    key = found._handle.identity(), None if back is None else back._handle.identity(), bool(batch)
    with _lock:
        if key not in _registered:
            _registered[key] = _register(found, back, bool(batch))
            if back is not None:
                op(back, batch=batch)
        return _registered[key]


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _variables_of(name: str | Op) -> tuple[tuple[str, bool], ...]:
    variables = _bridging.bridgeable(name)._described.variables
    return tuple((name_in_schema(each.name), each.is_list) for each in variables)


def _as_tensor(value: Any, is_list: bool) -> Any:
    """None for a constant."""
    if not isinstance(value, list | tuple) or not value:
        return value if isinstance(value, torch.Tensor) else None
    if isinstance(value[0], torch.Tensor):
        return torch.stack(value)
    is_constant = is_list and not isinstance(value[0], list | tuple)
    return None if is_constant else torch.tensor(value, dtype=torch.float64)


def _choosing_overload(packet: Any, variables: tuple[tuple[str, bool], ...]) -> Any:
    def call(*inputs: Any, **keywords: Any) -> Any:
        overload = packet.default
        for name, is_list in variables:
            if (tensor := _as_tensor(keywords.get(name), is_list)) is not None:
                overload, keywords[name], keywords[f"{name}_values"] = packet.values, None, tensor
        return overload(*inputs, **keywords)

    return call


def op(name: str | Op, backward: str | Op | None = None, *, batch: bool = False) -> Any:
    """Registers the operator with `torch.library`, once, and returns PyTorch's operator.

    With variable attributes it returns a function, which takes them as tensors too. An input that
    it updates in place is not among its results.

    Args:
        name: The operator or its name. If it is random, a call needs `seed=`, an integer tensor.
        backward: An operator that takes the gradient of each output, and then any inputs and
            outputs of the first, by their names. It returns the gradients of the first inputs.
            By default it is the one that the descriptor names.
        batch: Takes and returns a list of samples for each input and output.
    """
    packet = getattr(torch.ops.opdock, _name_for(name, backward, batch))
    variables = _variables_of(name)
    return _choosing_overload(packet, variables) if variables else packet.default
