"""The workloads of this folder in Numba, JAX and heyoka, written as an expert in each would."""

import math
from functools import cache

import heyoka
import jax
import numpy as np
from jit import inline, kernel
from servo_scan import servo_scan

jax.config.update("jax_enable_x64", True)


@inline
def lorenz(x, y, z, rho):
    return 10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z


@inline
def lorenz_step(x, y, z, rho):
    h = 1e-3
    a1, b1, c1 = lorenz(x, y, z, rho)
    a2, b2, c2 = lorenz(x + h / 2 * a1, y + h / 2 * b1, z + h / 2 * c1, rho)
    a3, b3, c3 = lorenz(x + h / 2 * a2, y + h / 2 * b2, z + h / 2 * c2, rho)
    a4, b4, c4 = lorenz(x + h * a3, y + h * b3, z + h * c3, rho)
    return (
        x + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4),
        y + h / 6 * (b1 + 2 * b2 + 2 * b3 + b4),
        z + h / 6 * (c1 + 2 * c2 + 2 * c3 + c4),
    )


@kernel
def sweep_numba(scale):
    """Tiled by hand so that it vectorizes; this is as fast as hand-written AVX-512."""
    n, tile, total = 8192 * scale, 256, 0.0
    for first in range(0, n, tile):
        x, y, z = np.ones(tile), np.zeros(tile), np.zeros(tile)
        rho = 21 * (np.arange(tile) + first + 1) / n
        for _ in range(4000):
            for i in range(tile):
                x[i], y[i], z[i] = lorenz_step(x[i], y[i], z[i], rho[i])
        total += z.sum()
    return total / n


@kernel
def backprop_numba(scale):
    trials, rate = 400000 * scale, 0.01
    P, Q, W1, W2 = np.zeros((256, 16)), np.zeros((256, 4)), np.zeros((32, 16)), np.zeros((4, 32))
    h, d1, d2 = np.zeros(32), np.zeros(32), np.zeros(4)
    for i in range(256):
        for k in range(16):
            P[i, k] = math.sin((i + 1) * (k + 1))
        for k in range(4):
            Q[i, k] = 0.5 * P[i, k] * P[i, k + 4]
    for i in range(32):
        for k in range(16):
            W1[i, k] = 0.1 * math.cos((i + 1) * (3 + 7 * (k + 1)))
        for k in range(4):
            W2[k, i] = 0.1 * math.cos(5 * (i + 1) * (k + 1))
    result = 0.0
    for t in range(trials):
        row, squares = t % 256, 0.0
        for i in range(32):
            total = 0.0
            for k in range(16):
                total += W1[i, k] * P[row, k]
            h[i] = math.tanh(total)
        for k in range(4):
            total = 0.0
            for i in range(32):
                total += W2[k, i] * h[i]
            y = math.tanh(total)
            d2[k] = (Q[row, k] - y) * (1 - y * y)
            squares += (Q[row, k] - y) ** 2
        for i in range(32):
            total = 0.0
            for k in range(4):
                total += W2[k, i] * d2[k]
            d1[i] = total * (1 - h[i] * h[i])
        for i in range(32):
            for k in range(16):
                W1[i, k] += rate * d1[i] * P[row, k]
        for k in range(4):
            for i in range(32):
                W2[k, i] += rate * d2[k] * h[i]
        result += (squares - result) / (t + 1)
    return result


@inline
def heat_rate(u, i):
    return u[i] - 2 * u[i + 1] + u[i + 2] + 0.01 * u[i + 1] * (1 - u[i + 1])


@kernel
def heat_numba(scale):
    n, h = 10000, 0.2
    u, a, b, slopes = np.zeros(n + 2), np.zeros(n + 2), np.zeros(n + 2), np.zeros(n + 2)
    u[1 : n // 10] = 1
    for _ in range(5000 * scale):
        for i in range(n):
            k = heat_rate(u, i)
            slopes[i + 1], a[i + 1] = k, u[i + 1] + h / 2 * k
        for i in range(n):
            k = heat_rate(a, i)
            slopes[i + 1], b[i + 1] = slopes[i + 1] + 2 * k, u[i + 1] + h / 2 * k
        for i in range(n):
            k = heat_rate(b, i)
            slopes[i + 1], a[i + 1] = slopes[i + 1] + 2 * k, u[i + 1] + h * k
        for i in range(n):
            u[i + 1] += h / 6 * (slopes[i + 1] + heat_rate(a, i))
    return u.sum()


@inline
def duffing(drive, x, v):
    return v, drive - 0.5 * v - x - x * x * x


@kernel
def duffing_numba(scale):
    steps, h = 8000000 * scale, 1 / 256
    x, v, start = 1.0, 0.0, 0.3
    for k in range(steps):
        middle, end = 0.3 * math.cos((k + 0.5) * h), 0.3 * math.cos((k + 1) * h)
        a1, b1 = duffing(start, x, v)
        a2, b2 = duffing(middle, x + h / 2 * a1, v + h / 2 * b1)
        a3, b3 = duffing(middle, x + h / 2 * a2, v + h / 2 * b2)
        a4, b4 = duffing(end, x + h * a3, v + h * b3)
        x, v, start = x + h / 6 * (a1 + 2 * a2 + 2 * a3 + a4), v + h / 6 * (b1 + 2 * b2 + 2 * b3 + b4), end
    return x


def servo_jax(scale):
    return float(servo_scan(jax.random.PRNGKey(0), n=4096 * scale))


@cache
def pendulum_integrator(tolerance, batch):
    x, v = heyoka.make_vars("x", "v")
    system = [(x, v), (v, -heyoka.sin(x) - 0.02 * v)]
    return heyoka.taylor_adaptive_batch(system, np.zeros((2, batch)), tol=tolerance, fast_math=True)


def pendulum_angles(tolerance, n, batch=32):
    integrator, angles = pendulum_integrator(tolerance, batch), 3 * np.arange(1, n + 1) / n
    for chunk in angles.reshape(-1, batch):
        integrator.set_time(0.0)
        integrator.state[0], integrator.state[1] = chunk, 0
        integrator.propagate_until(100.0)
        chunk[:] = integrator.state[0]
    return angles


def pendulum_heyoka(scale):
    return pendulum_angles(1e-9, 8192 * scale).mean()
