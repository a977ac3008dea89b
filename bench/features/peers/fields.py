"""Peers in Numba for the models from other fields. Each is compiled at its first call."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from jit import kernel

Rates = Callable[[np.ndarray, np.ndarray, Any], None]


def runge_kutta(rates: Rates) -> Callable[[np.ndarray, float, int, Any], None]:
    """Steps a matrix of states in place. `rates` fills its second argument."""

    @kernel
    def advance(state: np.ndarray, h: float, steps: int, data: Any) -> None:
        stage, slope = state.copy(), np.empty_like(state)
        x, y, k, total = state.ravel(), stage.ravel(), slope.ravel(), np.zeros(state.size)
        for _ in range(steps):
            for reach, weight in (h / 2, h / 6), (h / 2, h / 3), (h, h / 3):
                rates(stage, slope, data)
                for i in range(x.size):
                    y[i], total[i] = x[i] + reach * k[i], total[i] + weight * k[i]
            rates(stage, slope, data)
            for i in range(x.size):
                x[i] = y[i] = x[i] + total[i] + h / 6 * k[i]
                total[i] = 0

    return advance


@runge_kutta
@kernel
def gravity(state: np.ndarray, slope: np.ndarray, mass: float) -> None:
    x, y = state[0], state[1]
    for i in range(x.size):
        ax, ay = 0.0, 0.0
        for k in range(x.size):
            dx, dy = x[k] - x[i], y[k] - y[i]
            square = dx * dx + dy * dy + 0.01
            pull = mass / (square * math.sqrt(square))
            ax, ay = ax + pull * dx, ay + pull * dy
        slope[0, i], slope[1, i], slope[2, i], slope[3, i] = state[2, i], state[3, i], ax, ay


def orbits(n: int) -> float:
    i = np.arange(1, n + 1)
    x, y = np.sqrt(i / n) * np.cos(2.4 * i), np.sqrt(i / n) * np.sin(2.4 * i)
    state = np.array([x, y, -0.7 * y, 0.7 * x])
    gravity(state, 1 / 256, 200, 1 / n)
    return (state[:2] ** 2).sum() / n


@runge_kutta
@kernel
def ring_road(state: np.ndarray, slope: np.ndarray, cruise: float) -> None:
    gap, v = state[0], state[1]
    for i in range(v.size):
        slope[0, i] = v[i + 1 if i + 1 < v.size else 0] - v[i]
        slope[1, i] = 1.5 * (1 - 2 / (1 + math.exp(2 * gap[i] - 4)) + cruise - v[i])


def traffic(n: int) -> float:
    state = np.array([2 + 0.1 * np.sin(0.3 * np.arange(1, n + 1)), np.full(n, math.tanh(2))])
    ring_road(state, 0.05, 4000, math.tanh(2))
    return (state[1] ** 2).mean()


@runge_kutta
@kernel
def bus(state: np.ndarray, slope: np.ndarray, power: np.ndarray) -> None:
    for i in range(power.size):
        slope[0, i], slope[1, i] = math.sin(state[0, i]), math.cos(state[0, i])
    sine, cosine = slope[0].mean(), slope[1].mean()
    for i in range(power.size):
        slope[1, i] = power[i] - 0.3 * state[1, i] + 2 * (sine * slope[1, i] - cosine * slope[0, i])
        slope[0, i] = state[1, i]


def swing(n: int) -> float:
    i = np.arange(1, n + 1)
    state = np.array([np.cos(3 * i), np.zeros(n)])
    bus(state, 0.01, 2000, 0.8 * np.sin(i))
    return np.cos(state[0]).mean()


@kernel
def river(n: int) -> float:
    """The last cell repeats the first, and the first flux the last."""
    h, q = np.ones(n + 1), np.zeros(n + 1)
    push, wave, flow, force = np.empty(n + 1), np.empty(n + 1), np.empty(n + 1), np.empty(n + 1)
    h[: n // 2] = 2
    for _ in range(4000):
        h[n], q[n] = h[0], q[0]
        for i in range(n + 1):
            speed = q[i] / h[i]
            push[i], wave[i] = q[i] * speed + 4.9 * h[i] * h[i], abs(speed) + math.sqrt(9.8 * h[i])
        for i in range(n):
            fastest = max(wave[i], wave[i + 1])
            flow[i + 1] = 0.5 * (q[i] + q[i + 1] - fastest * (h[i + 1] - h[i]))
            force[i + 1] = 0.5 * (push[i] + push[i + 1] - fastest * (q[i + 1] - q[i]))
        flow[0], force[0] = flow[n], force[n]
        for i in range(n):
            h[i] += 0.1 * (flow[i] - flow[i + 1])
            q[i] += 0.1 * (force[i] - force[i + 1])
    return (q[:n] ** 2).mean()


@kernel
def asian(n: int, generator: np.random.Generator) -> float:
    h, total = 1 / 250, 0.0
    for _ in range(n):
        price, variance, average = 100.0, 0.04, 0.0
        for _ in range(250):
            shock, spread = generator.standard_normal(), math.sqrt(max(variance, 0) * h)
            price *= math.exp(spread * (shock - 0.5 * spread))
            variance += 1.5 * (0.04 - variance) * h
            variance += 0.3 * spread * (0.8 * generator.standard_normal() - 0.6 * shock)
            average += price * h
        total += max(average - 80, 0)
    return total / n


def options(n: int) -> float:
    return asian(n, np.random.default_rng(1))


@runge_kutta
@kernel
def latitude(x: np.ndarray, slope: np.ndarray, forcing: float) -> None:
    for i in range(40):
        east, west, further = x[(i + 1) % 40], x[(i + 39) % 40], x[(i + 38) % 40]
        for k in range(east.size):
            slope[i, k] = (east[k] - further[k]) * west[k] - x[i, k] + forcing


def weather(n: int) -> float:
    """Tiles of 32 members stay in the first cache."""
    i, total = np.arange(1, 41)[:, None], 0.0
    for first in range(1, n + 1, 32):
        x = 8 + np.sin(i) + 0.1 * np.sin(i * np.arange(first, min(first + 32, n + 1)))
        latitude(x, 0.01, 200, 8.0)
        total += (x[0] ** 2).sum()
    return total / n
