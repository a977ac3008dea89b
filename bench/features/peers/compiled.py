"""Peers in Numba. Each is compiled at its first call."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from jit import inline, kernel

State = tuple[float, ...]


@inline
def along(x: State, h: float, d: State) -> State:
    return x[0] + h * d[0], x[1] + h * d[1], x[2] + h * d[2], x[3] + h * d[3], x[4] + h * d[4]


def runge_kutta(rates: Callable[[State, Any], State]) -> Callable[[State, float, Any], State]:
    """A step of up to five states. LLVM drops those whose rate is 0."""

    @kernel
    def step(x: State, h: float, p: Any) -> State:
        a = rates(x, p)
        b = rates(along(x, h / 2, a), p)
        c = rates(along(x, h / 2, b), p)
        d = rates(along(x, h, c), p)
        return along(along(along(along(x, h / 6, a), h / 3, b), h / 3, c), h / 6, d)

    return step


REST, DISPLACED = (0.0,) * 5, (1.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def loops(n: int) -> float:
    crossed, result, previous = np.zeros(n + 1), 0.0, 2
    for i in range(2, n + 1):
        if crossed[i] == 0:
            result, previous = result + math.sqrt(i - previous) / i, i
            for k in range(i * i, n + 1, i):
                crossed[k] = 1
    return result


@runge_kutta
@inline
def spring(x: State, p: tuple[float, float]) -> State:
    stiffness, force = p
    return x[1], force - stiffness * x[0] - 0.3 * x[1], 0.0, 0.0, 0.0


@kernel
def spring_run(stiffness: float) -> float:
    x = DISPLACED
    for _ in range(20):
        x = spring(x, 0.05, (stiffness, 0.0))
    return x[0]


def calls(n: int) -> float:
    total = 0.0
    for i in range(1, n + 1):
        total += spring_run(1 + 9 * i / n)
    return total / n


reruns = kernel(calls)


@kernel
def spring_step(x: float, v: float, force: float) -> State:
    return spring((x, v, 0.0, 0.0, 0.0), 0.05, (1.0, force))[:2]


def stepping(n: int) -> float:
    x, v = 1.0, 0.0
    for _ in range(n):
        x, v = spring_step(x, v, 1 - 0.5 * x)
    return x


@kernel
def clearn(n: int) -> float:
    """The templates are columns, so that their distances vectorise."""
    P, W, distances = np.empty((997, 16)), np.empty((16, 64)), np.empty(64)
    for k in range(16):
        for i in range(997):
            P[i, k] = math.sin(0.1 * (i + 1) * (k + 1) + k + 1)
        for i in range(64):
            W[k, i] = P[15 * i + 14, k]
    for t in range(n):
        x = P[t % 997]
        for i in range(64):
            total = 0.0
            for k in range(16):
                total += (x[k] - W[k, i]) ** 2
            distances[i] = total
        winner, least = 0, distances[0]
        for i in range(64):
            if distances[i] <= least:
                winner, least = i, distances[i]
        for k in range(16):
            W[k, winner] += 0.02 * (x[k] - W[k, winner])
    return np.abs(W).sum()


@inline
def interpolate(x: float, xs: np.ndarray, ys: np.ndarray, i: int) -> tuple[float, int]:
    """Walks from the interval i of the last call."""
    x = min(max(x, xs[0]), xs[-1])
    while x > xs[i + 1]:
        i += 1
    while x < xs[i]:
        i -= 1
    return ys[i] + (x - xs[i]) * (ys[i + 1] - ys[i]) / (xs[i + 1] - xs[i]), i


@kernel
def drive(n: int, seconds: np.ndarray, speed: np.ndarray, grade: np.ndarray) -> float:
    h, s, v, by_time, by_place = seconds[-1] / n, 0.0, 0.0, 0, 0
    for k in range(n):
        ds, dv, sum_s, sum_v = 0.0, 0.0, 0.0, 0.0
        for part, weight in (0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0):
            wanted, by_time = interpolate((k + part) * h, seconds, speed, by_time)
            slope, by_place = interpolate((s + part * h * ds) / 25, seconds, grade, by_place)
            ds = v + part * h * dv
            dv = 0.2 * (wanted - ds) - slope
            sum_s, sum_v = sum_s + weight * ds, sum_v + weight * dv
        s, v = s + h / 6 * sum_s, v + h / 6 * sum_v
    return s


def lookup(n: int) -> float:
    return drive(n, *np.loadtxt("route.csv", delimiter=",", skiprows=1).T.copy())


@kernel
def delays(n: int) -> float:
    """The delay is 64 steps, so a ring of values and slopes gives the midpoints by Hermite's cubic."""
    h, x, total = 1 / 64, 0.5, 0.0
    values, slopes = np.full(128, 0.5), np.zeros(128)
    for k in range(n):
        old, new = (k - 64) & 127, (k - 63) & 127
        middle = (values[old] + values[new]) / 2 + h / 8 * (slopes[old] - slopes[new]) if k >= 64 else 0.5
        a = 1.8 * x * (1 - values[old])
        values[k & 127], slopes[k & 127] = x, a
        xb = x + h / 2 * a
        b = 1.8 * xb * (1 - middle)
        xc = x + h / 2 * b
        c = 1.8 * xc * (1 - middle)
        xd = x + h * c
        total += h / 6 * (x * x + 2 * xb * xb + 2 * xc * xc + xd * xd)
        x += h / 6 * (a + 2 * b + 2 * c + 1.8 * xd * (1 - values[new]))
    return total


@runge_kutta
@inline
def motor(x: State, volts: float) -> State:
    current, speed = x[:2]
    return 50 * (volts - current - 0.1 * speed), 20 * current - 0.01 * speed * abs(speed), speed, 0.0, 0.0


@kernel
def sampled(n: int) -> float:
    x, total = REST, 0.0
    for k in range(n):
        error = 50 + math.copysign(30, math.sin(k / 256 + 0.5)) - x[1]
        total = min(max(total + error / 256, -5), 5)
        volts = min(max(0.4 * error + 2 * total, -12), 12)
        for _ in range(4):
            x = motor(x, 1 / 1024, volts)
    return x[2]


@runge_kutta
@inline
def lags(x: State, gains: tuple[float, float]) -> State:
    total, a, b, c, _ = x
    u = gains[0] * (1 - c) + gains[1] * total
    return 1 - c, u - a, a - b, b - c, (1 - c) ** 2 + 0.1 * (u - 1) ** 2


@kernel
def lags_cost(gains: np.ndarray, n: int) -> float:
    x = REST
    for _ in range(n):
        x = lags(x, 20 / n, (gains[0], gains[1]))
    return x[4]


def minimize(n: int) -> float:
    import scipy.optimize

    return scipy.optimize.minimize(lags_cost, [1, 0.3], (n,), "L-BFGS-B", bounds=[(0, 5), (0, 1)]).fun


@runge_kutta
@inline
def beats(state: State, coupling: float) -> State:
    x, v, y, w, _ = state
    return v, coupling * (y - x) - x, w, coupling * (x - y) - y, 0.0


@kernel
def fill(samples: np.ndarray) -> np.ndarray:
    x = DISPLACED
    for k in range(samples.shape[1]):
        samples[0, k], samples[1, k], samples[2, k] = k / 8, x[0], x[2]
        x = beats(x, 1 / 8, 0.002)
    return samples


def record(n: int) -> float:
    return fill(np.empty((3, n)))[1, -1]


def csv(n: int) -> float:
    import polars

    t, x, y = fill(np.empty((3, n)))
    polars.DataFrame({"t": t, "x": x, "y": y}).write_csv("out.csv")
    return x[-1]


@inline
def laplacian(c: np.ndarray, i: int, k: int) -> float:
    return c[i + 1, k] + c[i - 1, k] + c[i, k + 1] + c[i, k - 1] - 4 * c[i, k]


@kernel
def reaction(n: int) -> float:
    u, v = np.zeros((n + 2, n + 2)), np.zeros((n + 2, n + 2))
    seed = slice(n // 4, n // 2 + 1)
    u[seed, seed], v[seed, seed] = 0.5, 0.25
    next_u, next_v = u.copy(), v.copy()
    for _ in range(2000):
        for i in range(1, n + 1):
            for k in range(1, n + 1):
                rate = u[i, k] * v[i, k] * v[i, k]
                next_u[i, k] = u[i, k] + 0.16 * laplacian(u, i, k) - rate + 0.035 * (1 - u[i, k])
                next_v[i, k] = v[i, k] + 0.08 * laplacian(v, i, k) + rate - 0.095 * v[i, k]
        u, v, next_u, next_v = next_u, next_v, u, v
    return u.sum() / n**2
