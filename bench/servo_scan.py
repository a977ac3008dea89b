"""workloads/servo.src in JAX, for the processor and for a GPU."""

from functools import partial

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnames="n")
def servo_scan(key, n, h=1 / 500):
    gain = 40 * (1 + 0.1 * jax.random.uniform(key, (n,), minval=-1, maxval=1))

    def sample(state, sample_key):
        noise = 4 * jax.random.normal(sample_key, (n,))

        def rates(p, u, x, v):
            return noise - p, p - u, v, 0.8 * jnp.tanh(-gain * (x - u) - 2 * v) - 0.6 * v

        def heun(_, s):
            first = rates(*s)
            second = rates(*(y + h * a for y, a in zip(s, first, strict=True)))
            return tuple(y + h / 2 * (a + b) for y, a, b in zip(s, first, second, strict=True))

        state = jax.lax.fori_loop(0, 5, heun, state)
        return state, ((state[2] - state[1]) ** 2).mean()

    return jax.lax.scan(sample, (jnp.zeros(n),) * 4, jax.random.split(key, 1000))[1].sum() / 1001
