#!/usr/bin/env python3
"""Time against error for Orrery's default rule, and for C++ written on Boost.Odeint and CVODE.

The programs and their answers are those of tests/cases/published. Needs g++, libboost-dev and gnuplot.
"""

import argparse
import json
import math
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SMOOTH = {"dopri5": "Odeint dopri5", "fehlberg78": "Odeint fehlberg78", "cvode": "CVODE Adams"}
STIFF = {"rosenbrock4": "Odeint rosenbrock4", "cvode": "CVODE BDF"}
PROBLEMS = {"arenstorf": SMOOTH, "pleiades": SMOOTH, "hires": STIFF, "van-der-pol": STIFF}
TOLERANCES = [10 ** (-half / 2) for half in range(7, 26)]
ERRORS = [1e-4, 1e-6, 1e-8]
BURST_SECONDS = 0.004

Solver = Callable[[float, int], tuple[float, list[float]]]  # Tolerance and runs, to seconds per run and state
Curve = list[tuple[float, float]]  # Error and seconds


def output_of(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True)


def build_rivals(folder: Path, sundials: Path | None) -> Path:
    flags = ["-lsundials_cvode"]
    if sundials:
        library = sundials / "lib"
        flags += [f"-I{sundials}/include", f"-L{library}", f"-Wl,-rpath,{library}"]
        flags += ["-lsundials_core"] if (library / "libsundials_core.so").exists() else []
    # Boost 1.74's uBLAS does not compile as C++20.
    subprocess.run(
        [
            "g++",
            "-std=c++17",
            "-O3",
            "-march=native",
            "-fno-math-errno",
            "-DNDEBUG",
            HERE / "rivals.cpp",
            "-o",
            folder / "rivals",
            *flags,
        ],
        check=True,
    )
    return folder / "rivals"


def run_rival(
    rivals: Path, problem: str, method: str, tolerance: float, runs: int
) -> tuple[float, list[float]]:
    seconds, *state = map(float, output_of(rivals, problem, method, tolerance, runs).stdout.split())
    return seconds, state


def run_orrery(
    orrery: Path, program: Path, text: str, names: list[str], tolerance: float, runs: int
) -> tuple[float, list[float]]:
    # A loop would be compiled too, outside the time of the runs.
    program.write_text(text.replace("\ndrun\n", "\ndrun\n" + "reset | drun\n" * (runs - 1)))
    result = output_of(
        orrery,
        "run",
        program,
        "--engine",
        "compile",
        "--stats",
        "--vars",
        "/dev/stdout",
        "--set",
        f"ERMAX={tolerance}",
    )
    seconds = {name: float(value) for name, value in re.findall(r"^(\w+) +([\d.]+) s$", result.stderr, re.M)}
    final = json.loads(result.stdout)
    return (seconds["run"] - seconds["compile"]) / runs, [final[name] for name in names]


def measure(solvers: dict[str, Solver], answer: list[float], rounds: int) -> dict[str, Curve]:
    """The solvers take turns, and each one's fastest burst counts. An answer of 0 is compared absolutely."""
    curves: dict[str, Curve] = {name: [] for name in solvers}
    for tolerance in TOLERANCES:
        trials = {name: solve(tolerance, 10) for name, solve in solvers.items()}
        runs = {name: math.ceil(BURST_SECONDS / max(seconds, 1e-5)) for name, (seconds, _) in trials.items()}
        bursts = [
            {name: solve(tolerance, runs[name])[0] for name, solve in solvers.items()} for _ in range(rounds)
        ]
        for name, (_, state) in trials.items():
            error = max(
                abs(value - exact) / (abs(exact) or 1) for value, exact in zip(state, answer, strict=False)
            )
            curves[name].append((error, min(burst[name] for burst in bursts)))
    return curves


def seconds_at(curve: Curve, error: float) -> float:
    """From a straight line through the seven nearest points on logarithmic axes, since errors scatter."""
    nearest = sorted(curve, key=lambda point: abs(math.log(point[0] / error)))[:7]
    line = statistics.linear_regression([math.log(e) for e, _ in nearest], [math.log(s) for _, s in nearest])
    return math.exp(line.intercept + line.slope * math.log(error))


def plot(results: dict[str, dict[str, Curve]], file: Path) -> None:
    script = [
        "set terminal svg size 900,680 background 'white' font 'sans-serif,12'",
        "set multiplot layout 2,2",
        "set logscale xy",
        "set format x '1e%T'",
        "set xrange [1e-2:1e-11]",
        "set grid lc '#cccccc'",
        "unset mxtics",
        "set xlabel 'error'",
        "set ylabel 'microseconds'",
        "set key bottom right samplen 2",
    ]
    for problem, curves in results.items():
        fastest = min(seconds for curve in curves.values() for _, seconds in curve)
        script += [f"set title '{problem}'", f"set yrange [{0.3e6 * fastest}:*]"]
        script.append(
            "plot "
            + ", ".join(
                f"'-' with linespoints pt 7 ps 0.4 lw {3 if name == 'Orrery' else 1} title '{name}'"
                for name in curves
            )
        )
        for curve in curves.values():
            script += [f"{error} {1e6 * seconds}" for error, seconds in curve] + ["e"]
    picture = subprocess.run(["gnuplot"], input="\n".join(script), check=True, capture_output=True, text=True)
    file.write_text(picture.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--orrery", type=Path, default=ROOT / "build/bin/orrery")
    parser.add_argument(
        "--sundials", type=Path, help="the prefix of an optimised SUNDIALS; Debian's is not one"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    options = parser.parse_args()

    results: dict[str, dict[str, Curve]] = {}
    print("| Problem | Solver | " + " | ".join(f"{error:.0e}" for error in ERRORS) + " |")
    print("|---|---|" + "--:|" * len(ERRORS))
    with tempfile.TemporaryDirectory() as folder:
        rivals = build_rivals(Path(folder), options.sundials)
        for problem in options.problems:
            text = (ROOT / f"tests/cases/published/{problem}.src").read_text()
            answer = {name: float(value) for name, value in re.findall(r"check: (\w+) = (\S+)", text)}
            program = Path(folder, "repeated.src")
            solvers: dict[str, Solver] = {
                "Orrery": partial(run_orrery, options.orrery, program, text, list(answer))
            }
            solvers |= {
                name: partial(run_rival, rivals, problem, method)
                for method, name in PROBLEMS[problem].items()
            }
            results[problem] = measure(solvers, list(answer.values()), options.rounds)
            for name, curve in results[problem].items():
                times = " | ".join(f"{1e6 * seconds_at(curve, error):.0f}" for error in ERRORS)
                print(f"| {problem} | {name} | {times} |", flush=True)
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
