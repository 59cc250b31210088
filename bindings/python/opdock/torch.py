"""Operators within `torch.compile`, `torch.export` and CUDA graphs, through `torch.library`."""

from . import _bridging

_bridging.need_extra("torch")

import threading
import uuid
from typing import Any

import torch

from ._ops import Op, list_ops
from ._torch_autograd import Backward, autograd_kernel
from ._torch_kernels import Kernels
from ._torch_names import Variant

__all__ = ["op"]

_library = torch.library.Library("opdock", "FRAGMENT")
_lock = threading.RLock()
_registered: dict[tuple[int, int | None, bool], str] = {}
# Short names that an operator has beside its own, for as long as no other could mean them.
_aliases: dict[str, Any] = {}
_claimed: set[str] = set()


def _tags(found: Op) -> list[Any]:
    """PyTorch leaves out of its CUDA graphs what a capture would refuse."""
    on_cuda = [kernel.can_be_captured for kernel in found.kernels if kernel.device == "cuda"]
    needs_host = found._described.is_random or any(a.host for a in found.inputs + found.outputs)
    is_safe = on_cuda and all(on_cuda) and not needs_host
    return [torch.Tag.pt2_compliant_tag, *([] if is_safe else [torch.Tag.cudagraph_unsafe])]


def _overload(name: str) -> Any:
    return getattr(torch.ops.opdock, name).default


def _define(library: Any, name: str, kernels: Kernels, rule: Backward | None) -> None:
    library.define(name + kernels.schema(), tags=_tags(kernels.op))
    overload = _overload(name)
    library.impl(name, kernels.run, "CompositeExplicitAutograd")
    library.impl(name, autograd_kernel(kernels, overload, rule), "Autograd", with_keyset=True)
    torch.library.register_fake(overload, kernels.fake, lib=library)


def _has_rival(variant: Variant) -> bool:
    short = variant.short_name()
    others = (Variant(name, None, False) for name in list_ops() if name != variant.name)
    return short in _claimed or any(other.short_name() == short for other in others)


def _register(found: Op, backward: Op | None, batch: bool) -> str:
    kernels = Kernels(found, batch)
    rule = None
    if backward is not None:
        rule = Backward(kernels, Kernels(backward, batch), op(backward, batch=batch))
    variant = Variant(found.name, backward.name if backward else None, batch)
    name, short = variant.own_name(), variant.short_name()
    if name in _registered.values():
        # Only this process can tell a second operator of one name from the first.
        name = f"{short}_{uuid.uuid4().hex}"
    elif short in _aliases:
        _aliases.pop(short)._destroy()
    elif name != short and not _has_rival(variant):
        _aliases[short] = torch.library.Library("opdock", "FRAGMENT")
        _define(_aliases[short], short, kernels, rule)
    _claimed.add(short)
    _define(_library, name, kernels, rule)
    return name


# So a compiled function may call `op` itself.
@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _name_for(name: str | Op, backward: str | Op | None, batch: bool) -> str:
    found = _bridging.bridgeable(name)
    back = None if backward is None else _bridging.bridgeable(backward)
    key = found._handle.identity(), None if back is None else back._handle.identity(), bool(batch)
    with _lock:
        if key not in _registered:
            _registered[key] = _register(found, back, bool(batch))
        return _registered[key]


def op(name: str | Op, backward: str | Op | None = None, *, batch: bool = False) -> Any:
    """Registers the operator with `torch.library`, once, and returns PyTorch's operator.

    Args:
        name: The operator or its name. If it is random, a call needs `seed=`, an integer tensor.
        backward: An operator that takes the gradient of each output, and then any inputs and
            outputs of the first, by their names. It returns the gradients of the first inputs.
        batch: Takes and returns a list of samples for each input and output.
    """
    return _overload(_name_for(name, backward, batch))
