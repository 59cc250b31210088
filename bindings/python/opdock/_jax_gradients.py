"""The gradients of an operator in JAX, from the backward operator that its descriptor names."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from ._backward import wanted_by
from ._errors import UnsupportedError
from ._ops import Op, Prepared


def _dense(gradient: Any, output: Any) -> Any:
    return jnp.zeros_like(output) if isinstance(gradient, SymbolicZero) else gradient


def _for_input(given: Any, gradient: Any) -> Any:
    """An input that the samples of a batch share has the sum of their gradients."""
    if isinstance(gradient, list) and not isinstance(given, list):
        return sum(gradient[1:], gradient[0])
    return gradient


def differentiable(
    call: Callable[..., Any], prepared: Prepared, backward: Op, bridge: Callable[[Op], Any]
) -> Callable[..., Any]:
    """`call` takes a list of the inputs and the variable attributes, and a seed."""
    op, count = prepared.op, len(prepared.op.inputs)
    places = wanted_by(backward, op)
    shared = {each.name for each in backward.attributes}
    names = [each.name for each in op.inputs] + [each.name for each in op._described.variables]

    def forward(primals: list[Any], given_seed: Any) -> tuple[Any, Any]:
        for at, primal in enumerate(primals[len(backward.outputs) :], len(backward.outputs)):
            if any(one.perturbed for one in jax.tree.leaves(primal)):
                raise UnsupportedError(
                    f"{op.name}: {backward.name} gives no gradient for "
                    f"'{names[min(at, len(names) - 1)]}'; use jax.lax.stop_gradient"
                )
        inputs, seed = jax.tree.map(lambda primal: primal.value, (primals, given_seed))
        results = call(inputs, seed)
        return results, (inputs, seed, results if isinstance(results, tuple) else (results,))

    def reverse(kept: Any, given: Any) -> tuple[list[Any], None]:
        inputs, seed, outputs = kept
        gradients = jax.tree.map(_dense, given if isinstance(given, tuple) else (given,), outputs)
        values = [*inputs[:count], *[None] * (count + 1 - len(inputs[:count])), *outputs]
        varying = zip(names[count:], inputs[count:], strict=False)
        attributes = prepared.attributes | {name: one for name, one in varying if one is not None}
        found = bridge(backward)(
            *gradients,
            *(values[place] for place in places),
            seed=seed if backward._described.is_random else None,
            **{name: value for name, value in attributes.items() if name in shared},
        )
        own = [*(found if isinstance(found, tuple) else [found]), *[None] * len(inputs)]
        return [
            None if one is None else _for_input(one, own[at]) for at, one in enumerate(inputs)
        ], None

    function = jax.custom_vjp(lambda inputs, seed: call(inputs, seed))
    function.defvjp(forward, reverse, symbolic_zeros=True)
    return function  # type: ignore[no-any-return, unused-ignore]
