"""Operators within `torch.compile`, `torch.export` and CUDA graphs, through `torch.library`."""

from . import _bridging

_bridging.need_extra("torch")

import itertools
import threading
from typing import Any

import torch

from ._ops import Op
from ._torch_autograd import Backward, autograd_kernel
from ._torch_kernels import Kernels

__all__ = ["op"]

_library = torch.library.Library("opdock", "FRAGMENT")
_lock = threading.RLock()
_registered: dict[tuple[int, int | None, bool], str] = {}


def _free_name(words: list[str]) -> str:
    """An operator that is defined again, under an old name, is another operator."""
    first = "_".join(words).replace(".", "_")
    first = first if first[0].isalpha() else f"op{first}"
    others = (f"{first}_{number}" for number in itertools.count(2))
    taken = set(_registered.values())
    return next(each for each in itertools.chain([first], others) if each not in taken)


def _tags(found: Op) -> list[Any]:
    """PyTorch leaves out of its CUDA graphs what a capture would refuse."""
    on_cuda = [kernel.can_be_captured for kernel in found.kernels if kernel.device == "cuda"]
    needs_host = found._described.is_random or any(a.host for a in found.inputs + found.outputs)
    is_safe = on_cuda and all(on_cuda) and not needs_host
    return [torch.Tag.pt2_compliant_tag, *([] if is_safe else [torch.Tag.cudagraph_unsafe])]


def _overload(name: str) -> Any:
    return getattr(torch.ops.opdock, name).default


def _register(found: Op, backward: Op | None, batch: bool) -> str:
    kernels = Kernels(found, batch)
    rule = None
    if backward is not None:
        rule = Backward(kernels, Kernels(backward, batch), op(backward, batch=batch))
    name = _free_name(
        [found.name, *["batch"] * batch, *(["by", backward.name] if backward else [])]
    )
    _library.define(name + kernels.schema(), tags=_tags(found))
    overload = _overload(name)
    _library.impl(name, kernels.run, "CompositeExplicitAutograd")
    _library.impl(name, autograd_kernel(kernels, overload, rule), "Autograd", with_keyset=True)
    torch.library.register_fake(overload, kernels.fake, lib=_library)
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
