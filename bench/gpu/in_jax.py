"""The Lorenz sweeps in JAX: one system under `vmap`, as Diffrax does it, but without its bookkeeping."""

import jax
import jax.numpy as jnp
from jax import Array

jax.config.update("jax_enable_x64", True)

TOLERANCE = 1e-8
# Dormand and Prince's pair. The last row gives the new state.
STAGES = [
    [1 / 5],
    [3 / 40, 9 / 40],
    [44 / 45, -56 / 15, 32 / 9],
    [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
    [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
    [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
]
ERROR = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40]

# Separate numbers, which XLA fuses better than the rows of one array.
State = tuple[Array, ...]


def rates(u: State, rho: Array) -> State:
    x, y, z = u
    return 10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z


def blend(weights: list[float], slopes: list[State]) -> State:
    return tuple(sum(w * k[i] for w, k in zip(weights, slopes, strict=True) if w) for i in range(3))


def moved(u: State, h: Array | float, slope: State) -> State:
    return tuple(a + h * b for a, b in zip(u, slope, strict=True))


def start() -> State:
    return jnp.ones(()), jnp.zeros(()), jnp.zeros(())


@jax.jit
@jax.vmap
def lorenz_fixed(rho: Array) -> State:
    def step(_: int, u: State, h: float = 1e-3) -> State:
        slopes = [rates(u, rho)]
        for share in (0.5, 0.5, 1):
            slopes.append(rates(moved(u, share * h, slopes[-1]), rho))
        return moved(u, h / 6, blend([1, 2, 2, 1], slopes))

    return jax.lax.fori_loop(0, 1000, step, start())


@jax.jit
@jax.vmap
def lorenz_controlled(rho: Array) -> State:
    Carry = tuple[Array, Array, State, State]

    def attempt(carry: Carry) -> Carry:
        t, h, u, first = carry
        h = jnp.minimum(h, 1 - t)
        slopes = [first]
        for row in STAGES:
            following = moved(u, h, blend(row, slopes))
            slopes.append(rates(following, rho))
        ratio = 1e-10
        for error, a, b in zip(blend(ERROR, slopes), u, following, strict=True):
            ratio = jnp.maximum(ratio, abs(h * error) / (TOLERANCE * (jnp.maximum(abs(a), abs(b)) + 1)))
        t, u, first = jax.tree.map(
            lambda new, old: jnp.where(ratio <= 1, new, old), (t + h, following, slopes[-1]), (t, u, first)
        )
        return t, h * jnp.clip(0.9 * ratio**-0.2, 0.2, 6), u, first

    first = (jnp.zeros(()), jnp.full((), 1e-3), start(), rates(start(), rho))
    return jax.lax.while_loop(lambda carry: carry[0] < 1, attempt, first)[2]
