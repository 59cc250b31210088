"""Learns RMSNorm's weight in JAX, from sequences of many lengths, with one exported step."""

from typing import Any

import jax
import jax.numpy as jnp

import opdock as od

rms_norm = od.jax.op("norms.rms_norm")
truth = jnp.linspace(0.5, 2, 32)


def loss_of(weight: Any, x: Any) -> Any:
    target = x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6) * truth
    return jnp.mean((rms_norm(x, weight) - target) ** 2)


def step(weight: Any, x: Any) -> Any:
    return weight - 8 * jax.grad(loss_of)(weight, x)


weight = jnp.ones(32)
any_length = jax.ShapeDtypeStruct(jax.export.symbolic_shape("2, length, 32"), jnp.float32)
checks = [jax.export.DisabledSafetyCheck.custom_call("opdock")]
exported = jax.export.export(jax.jit(step), disabled_checks=checks)(weight, any_length)
for turn, key in enumerate(jax.random.split(jax.random.key(0), 40)):
    weight = exported.call(weight, jax.random.normal(key, (2, 40 + turn % 4, 32)))
print(f"{abs(weight - truth).max():.6f} from the true weight")
