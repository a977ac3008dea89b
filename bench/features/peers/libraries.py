"""Peers that call libraries. Each imports its own, as that counts towards its first result."""

import ctypes
import subprocess
from collections.abc import Callable

import numpy as np


def waves(n: int) -> np.ndarray:
    i = np.arange(1.0, n + 1)
    return np.sin(np.outer(i, 0.37 * i))


def runge_kutta(rates: Callable[[np.ndarray], np.ndarray], x: np.ndarray, h: float, steps: int) -> np.ndarray:
    for _ in range(steps):
        a = rates(x)
        b = rates(x + h / 2 * a)
        c = rates(x + h / 2 * b)
        x = x + h / 6 * (a + 2 * (b + c) + rates(x + h * c))
    return x


def algebra(n: int) -> float:
    A = waves(n)
    return np.linalg.inv(A @ A.T + n * np.eye(n)).sum()


def fft(n: int) -> float:
    import scipy.fft

    z, window = np.zeros(n, complex), np.full(n, 0.9)
    z[0], z[n // 4 - 1], window[1] = 1, 2, 0.5
    for _ in range(10):
        z = scipy.fft.fft(z, overwrite_x=True)
        z *= window
        z = scipy.fft.ifft(z, overwrite_x=True)
    return (z[0] + z[n // 4 - 1]).real


def network(n: int) -> float:
    W = waves(n) / np.sqrt(n)
    x = runge_kutta(lambda x: W @ np.tanh(x) - x + 0.5, np.cos(np.arange(1, n + 1)), 0.0625, 100)
    return x @ x


def table(_: int) -> float:
    import polars

    return sum(polars.read_csv("log.csv").mean().row(0))


def statistics(n: int) -> float:
    x, rate, total = np.full(n, 0.01), 0.1 + 0.05 * np.sin(np.arange(1, n + 1)), 0
    for _ in range(100):
        total += x.mean() + x.std(ddof=1)
        for sign, share in (1, 0.95), (-1, 0.05):
            # One partition at a time takes NumPy's vectorised path, which np.quantile misses.
            place, part = divmod(share * (n - 1), 1)
            upper = np.partition(x, int(place))[int(place) :]
            total += sign * (upper[0] + part * (upper[1:].min() - upper[0]))
        x += rate * x * (1 - x)
    return total


def equations(n: int) -> float:
    """For one short run, TinyCC's instant compiling beats GCC at every level of optimisation."""
    subprocess.run(["tcc", "-shared", "rates.c", "-o", f"rates{n}.so"], check=True)
    compiled = ctypes.CDLL(f"./rates{n}.so").rates

    def rates(x: np.ndarray) -> np.ndarray:
        slopes = np.empty(n)
        compiled(x.ctypes, slopes.ctypes)
        return slopes

    return runge_kutta(rates, np.zeros(n), 0.01, 1000)[0]


def picture(n: int, file: str) -> float:
    """The samples come from the closed form of the rule's steps, so nearly all of the time is drawing."""
    from matplotlib.figure import Figure

    z = 1j * np.sqrt([1, 1.004]) / 8
    together, apart = np.exp(np.outer(np.log(1 + z + z**2 / 2 + z**3 / 6 + z**4 / 24), np.arange(n))).real / 2
    figure = Figure(figsize=(8, 4.8), dpi=200)
    axes = figure.subplots()
    axes.plot(np.arange(n) / 8, np.transpose([together + apart, together - apart]), label=["x", "y"])
    axes.legend(loc="upper right")
    figure.savefig(file)
    return together[-1] + apart[-1]


def svg(n: int) -> float:
    return picture(n, "out.svg")


def png(n: int) -> float:
    return picture(n, "out.png")
