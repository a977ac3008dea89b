#!/usr/bin/env python3
"""Times `fit` against SciPy with Numba and against CasADi, and `sensitivity` against a plain run.

The model is a chain of n tanks with saturating outflows. All levels are measured 20 times, with noise, and
the n rates are fitted. A peer's time is that of its fastest variant which reaches the optimum to 1e-4. It
excludes imports and compiling. The peers come from conda-forge:

    micromamba create -p PREFIX -c conda-forge casadi scipy numba
    PREFIX/bin/python bench/fitting.py
"""

import argparse
import itertools
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import timing

timing.keep_to_one_core()

import casadi  # noqa: E402
import numba  # noqa: E402
import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from scipy.integrate import odeint  # noqa: E402
from scipy.optimize import least_squares  # noqa: E402

Array = NDArray[np.float64]
TIMES = np.linspace(0, 10, 21)
TOLERANCES = (1e-6, 1e-8)
METHODS = ("lm", "trf")


def start_of(n: int) -> Array:
    return 2 + np.sin(np.arange(n))


@numba.njit(fastmath=True)
def rates(x: Array, t: float, k: Array) -> Array:
    change = np.empty_like(x)
    inflow = 0.3 + 0.2 * np.sin(t)
    for i in range(x.size):
        outflow = k[i] * x[i] / (1 + x[i])
        change[i] = inflow - outflow
        inflow = outflow
    return change


def simulate(k: Array, tolerance: float) -> Array:
    return odeint(rates, start_of(k.size), TIMES, (k,), rtol=tolerance, atol=tolerance)[1:].T.ravel()


def scipy_fits(data: Array, n: int) -> Iterator[Callable[[], Array]]:
    for tolerance, method in itertools.product(TOLERANCES, METHODS):
        yield (
            lambda tolerance=tolerance, method=method: (
                least_squares(
                    lambda k: simulate(k, tolerance) - data,
                    np.ones(n),
                    method=method,
                    diff_step=tolerance**0.5,
                ).x
            )
        )


def casadi_fits(data: Array, n: int) -> Iterator[Callable[[], Array]]:
    x, k, t = casadi.SX.sym("x", n), casadi.SX.sym("k", n), casadi.SX.sym("t")
    outflow = k * x / (1 + x)
    model = {"x": x, "p": k, "t": t, "ode": casadi.vertcat(0.3 + 0.2 * casadi.sin(t), outflow[:-1]) - outflow}
    adams = {"linear_multistep_method": "adams", "nonlinear_solver_iteration": "functional"}
    rules = [("cvodes", {"reltol": tolerance, "abstol": tolerance, **adams}) for tolerance in TOLERANCES]
    rules += [("rk", {"number_of_finite_elements": steps}) for steps in (20, 40)]
    for (rule, options), method in itertools.product(rules, METHODS):
        p = casadi.MX.sym("p", n)
        run = casadi.integrator("run", rule, model, 0, TIMES[1:], options)
        residuals = casadi.vec(run(x0=start_of(n), p=p)["xf"].T) - data
        values = casadi.Function("values", [p], [residuals])
        slopes = casadi.Function("slopes", [p], [casadi.jacobian(residuals, p)])
        yield (
            lambda values=values, slopes=slopes, method=method: (
                least_squares(
                    lambda k: values(k).full().ravel(), np.ones(n), lambda k: slopes(k).full(), method=method
                ).x
            )
        )


def fastest(fits: Iterator[Callable[[], Array]], optimum: Array) -> float:
    def error_of(fit: Callable[[], Array]) -> tuple[float, float]:
        return timing.best_call(lambda _: np.max(np.abs(fit() / optimum - 1)), 0, calls=3)

    return min((seconds for seconds, error in map(error_of, fits) if error < 1e-4), default=np.inf)


def equations(n: int) -> list[str]:
    lines = ["DYNAMIC", "f0 = 0.3 + 0.2*sin(t)"]
    return lines + [f"f{i} = k{i}*x{i}/(1 + x{i}) | d/dt x{i} = f{i - 1} - f{i}" for i in range(1, n + 1)]


def settings(n: int) -> list[str]:
    return [
        "TMAX = 10 | NN = 2",
        *(f"x{i} = {x!r} | k{i} = 1" for i, x in enumerate(start_of(n).tolist(), 1)),
    ]


def fitting(n: int, repeats: int) -> list[str]:
    names = [f"k{i}" for i in range(1, n + 1)]
    return [
        "TABLE 'levels.csv' | ARRAY hours[20], predicted[size(level)]",
        "for i = 1 to 20 | hours[i] = i/2 | next",
        *settings(n),
        f"for i = 1 to {repeats}",
        *(f"{name} = 1" for name in names),
        f"fit predicted - level over {', '.join(names)} | reset | drun | end",
        "next",
        *equations(n),
        "at hours row k",
        *(f"predicted[k + {20 * i}] = x{i + 1}" for i in range(n)),
        "end",
    ]


def running(n: int, repeats: int, parameters: int, setting: str) -> list[str]:
    slopes = [f"by{i} = sensitivity(x{n}, k{i})" for i in range(1, parameters + 1)]
    return [*settings(n), setting, f"for i = 1 to {repeats} | reset | drun | next", *equations(n), *slopes]


def orrery(exe: str, folder: Path, lines: list[str]) -> tuple[float, dict[str, float]]:
    (folder / "p.src").write_text("\n".join([*lines, ""]))
    command = [exe, "run", str(folder / "p.src"), "--vars", str(folder / "v.json")]
    seconds = min(timing.whole_process(command).seconds for _ in range(3))
    return seconds, json.loads((folder / "v.json").read_text())


def compare_fits(exe: str, folder: Path, n: int) -> None:
    exact = simulate(0.8 + 0.3 * np.cos(np.arange(n)), 1e-12)
    data = exact + 0.02 * np.random.default_rng(1).standard_normal(exact.size)
    np.savetxt(folder / "levels.csv", data, header="level", comments="")
    optimum = least_squares(
        lambda k: simulate(k, 1e-12) - data, np.ones(n), "3-point", xtol=1e-12, ftol=1e-14
    ).x

    cold, found = orrery(exe, folder, fitting(n, 1))
    error = np.max(np.abs([found[f"k{i + 1}"] / optimum[i] - 1 for i in range(n)]))
    repeats = 60000 // n**2 + 100
    few, many = (orrery(exe, folder, fitting(n, count))[0] for count in (repeats, 2 * repeats))
    warm = (many - few) / repeats
    peers = fastest(scipy_fits(data, n), optimum), fastest(casadi_fits(data, n), optimum)
    cells = [f"{1e3 * seconds:.3g}" for seconds in (cold, warm, *peers)]
    print(f"| {n} | {' | '.join(cells)} | {min(peers) / warm:.1f} | {error:.0e} |", flush=True)


def compare_runs(exe: str, folder: Path, setting: str, repeats: int) -> None:
    def run_time(parameters: int) -> float:
        programs = (running(8, count, parameters, setting) for count in (repeats, 2 * repeats))
        few, many = (orrery(exe, folder, program)[0] for program in programs)
        return (many - few) / repeats

    plain, gradient = run_time(0), run_time(8)
    print(f"8 tanks, {setting}: {1e6 * plain:.3g} us, and {gradient / plain:.1f} times that with 8 slopes")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--exe", default="build/bin/orrery")
    parser.add_argument("--sizes", type=int, nargs="*", default=[3, 10, 40])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print("| Parameters | Orrery, whole process (ms) | Orrery, warm | SciPy | CasADi | Ratio | Error |")
        for n in options.sizes:
            compare_fits(options.exe, Path(scratch), n)
        for setting, repeats in (
            ("TMAX = 10", 50000),
            ("TMAX = 10 | ERABS = 1e-6", 100000),
            ("TMAX = 1000", 1000),
        ):
            compare_runs(options.exe, Path(scratch), setting, repeats)


if __name__ == "__main__":
    main()
