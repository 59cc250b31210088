"""The gradients of an operator that is registered with PyTorch."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils import _pytree as pytree

from ._backward import wanted_by
from ._errors import UnsupportedError
from ._torch_kernels import Kernels, name_in_schema

_BACKENDS = torch.DispatchKey.CPU, torch.DispatchKey.CUDA


class Backward:
    """Calls the backward operator with what it asks for by name."""

    def __init__(self, forward: Kernels, backward: Kernels, overload: Any) -> None:
        self._forward, self._overload = forward, overload
        seed = [len(forward.op.inputs)] * backward.is_random
        self._places = wanted_by(backward.op, forward.op) + seed
        self._shared = {each.name for each in backward.op.attributes}
        self._variables = [name for name in forward.variables if name in self._shared]

    def select(self, arguments: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        """What must be kept for it."""
        count, tensors = len(self._forward.op.inputs) + 1, self._forward.values(arguments)
        values = [*arguments[:count], *[None] * (count - len(arguments)), *outputs]
        return [values[place] for place in self._places] + [*map(tensors.get, self._variables)]

    def attributes(self, given: dict[str, Any]) -> dict[str, Any]:
        """Those that both have, at the forward call's values."""
        values = self._forward.op.prepare(**self._forward.attributes(given)).attributes
        return {name_in_schema(name): values[name] for name in values if name in self._shared}

    def __call__(self, grads: Sequence[Any], kept: Sequence[Any], given: dict[str, Any]) -> Any:
        count = len(self._places)
        tensors = zip(self._variables, kept[count:], strict=True)
        values = {name_in_schema(name): each for name, each in tensors if each is not None}
        results = self._overload(*grads, *kept[:count], **given | values)
        return results if isinstance(results, tuple) else (results,)


class _Function(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """Autograd sees only tensors that are not in lists, so all come and go flat."""

    @staticmethod
    def forward(context: Any, call: "_Call", *flat: Any) -> Any:
        arguments = pytree.tree_unflatten(flat, call.inputs)
        results = call.below(*arguments, **call.given)
        outputs = results if isinstance(results, tuple) else (results,)
        made, call.outputs = pytree.tree_flatten(outputs)
        if call.rule:
            kept, call.kept = pytree.tree_flatten(call.rule.select(arguments, outputs))
            context.save_for_backward(*kept)
        context.call = call
        return tuple(made)

    @staticmethod
    def backward(context: Any, *flat: Any) -> Any:
        call = context.call
        needed = pytree.tree_unflatten(context.needs_input_grad[1:], call.inputs)
        found: Sequence[Any] = ()
        if call.rule:
            kept = pytree.tree_unflatten(context.saved_tensors, call.kept)
            grads = pytree.tree_unflatten(flat, call.outputs)
            found = call.rule(grads, kept, call.rule.attributes(call.given))
        results = [None]
        for at, needs in enumerate(map(pytree.tree_leaves, needed)):
            if not any(needs):
                results += [None] * len(needs)
            elif at < len(found):
                results += pytree.tree_leaves(found[at])
            else:
                op = call.kernels.op
                names = [each.name for each in op.inputs] + ["seed"] * call.kernels.is_random
                name = [*names, *call.kernels.variables][at]
                raise UnsupportedError(
                    f"{op.name}: input '{name}' requires grad, but no backward "
                    "operator gives it; detach it, or name one with opdock.torch.op(backward=)"
                )
        return tuple(results)


class _Call:
    """One call that autograd records. It holds no tensor."""

    outputs: Any
    kept: Any

    def __init__(
        self,
        kernels: Kernels,
        rule: Backward | None,
        below: Callable[..., Any],
        given: dict[str, Any],
    ) -> None:
        self.kernels, self.rule, self.below, self.given = kernels, rule, below, given

    def record(self, arguments: Sequence[Any]) -> Any:
        flat, self.inputs = pytree.tree_flatten(arguments)
        made = _Function.apply(self, *flat)
        outputs = pytree.tree_unflatten(made, self.outputs)
        return outputs[0] if len(outputs) == 1 else outputs


def autograd_kernel(kernels: Kernels, overload: Any, rule: Backward | None) -> Callable[..., Any]:
    """For the Autograd key. `register_autograd` would dispatch each call twice."""
    is_last: dict[int, bool] = {}
    run, requires_grad = kernels.run, torch._C._any_requires_grad

    def below(keys: Any, /, *arguments: Any, **given: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return overload.redispatch(keys & torch._C._after_autograd_keyset, *arguments, **given)

    def kernel(keys: Any, /, *arguments: Any, **given: Any) -> Any:
        if (
            requires_grad(*arguments) and torch.is_grad_enabled()
        ) or forward_ad._current_level >= 0:
            kernels.refuse_gradients_of_updates()
            return _Call(kernels, rule, functools.partial(below, keys), given).record(arguments)
        bits = keys.raw_repr()
        if bits not in is_last:
            rest = keys & torch._C._after_autograd_keyset
            is_last[bits] = rest.highestPriorityTypeId() in _BACKENDS
        return run(*arguments, **given) if is_last[bits] else below(keys, *arguments, **given)

    return kernel
