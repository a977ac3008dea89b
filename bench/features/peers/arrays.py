"""Peers in JAX. Each is compiled at its first call for a size."""

import functools

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

Cells = tuple[jax.Array, ...]


@functools.partial(jax.jit, static_argnums=0)
def mean_voltage(n: int) -> jax.Array:
    drive = 7 + 6 * jnp.arange(1, n + 1) / n

    def step(_: int, cells: Cells) -> Cells:
        v, m, h, k = cells
        rates = (
            drive
            - 120 * m**3 * h * (v - 50)
            - 36 * k**4 * (v + 77)
            - 0.3 * (v + 54.4)
            + 0.1 * (v.mean() - v),
            0.1 * (v + 40) / (1 - jnp.exp(-(v + 40) / 10)) * (1 - m) - 4 * jnp.exp(-(v + 65) / 18) * m,
            0.07 * jnp.exp(-(v + 65) / 20) * (1 - h) - h / (1 + jnp.exp(-(v + 35) / 10)),
            0.01 * (v + 55) / (1 - jnp.exp(-(v + 55) / 10)) * (1 - k) - 0.125 * jnp.exp(-(v + 65) / 80) * k,
        )
        return tuple(x + 0.01 * rate for x, rate in zip(cells, rates, strict=True))

    start = tuple(jnp.full(n, value) for value in (-65.0, 0.05, 0.6, 0.32))
    return jax.lax.fori_loop(0, 5000, step, start)[0].mean()


def neurons(n: int) -> float:
    return float(mean_voltage(n))
