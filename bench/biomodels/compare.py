#!/usr/bin/env python3
"""Times published models from their equations to the result at t = 100, beside CVODES through CasADi."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
import timing

timing.keep_to_one_core()

import numpy as np  # noqa: E402
import peer  # noqa: E402

import orrery  # noqa: E402

TIMES = np.linspace(0, 100, 101)
CLASSES = {"1 to 5": 5, "6 to 12": 12, "13 to 19": 19, "20 to 40": 40, "More": sys.maxsize}
WARM_SECONDS = 0.05


@dataclass
class Times:
    first: float
    warm: float


@dataclass
class Row:
    name: str
    states: int
    ours: Times
    theirs: Times
    matched: Times  # Orrery with the peer's tolerances


def measure(build: Callable[[], Callable[[], object]]) -> Times:
    """The better of two first results, and the best of the reruns that fit in a short while."""
    first = []
    for _ in range(2):
        start = time.process_time()
        run = build()
        run()
        first.append(time.process_time() - start)
    warm: list[float] = []
    while sum(warm) < WARM_SECONDS:
        start = time.process_time()
        run()
        warm.append(time.process_time() - start)
    return Times(min(first), min(warm))


def compare(file: Path, exe: Path) -> Row | None:
    """Leaves out a model if CVODES fails, or is not within 1% of Orrery."""
    try:
        rival = peer.read(file.read_text())
        expected = rival.build(TIMES)()[:, -1]
    except (peer.UnsuitableError, ArithmeticError, KeyError, NameError, RuntimeError, TypeError):
        return None
    program = file.with_suffix(".src")
    subprocess.run([exe, "import", file, "-o", program], check=True, capture_output=True)
    text = program.read_text()

    def build(**settings: float) -> Callable[[], object]:
        model = orrery.Model(text, threads=1)
        return lambda: model.run(NN=TIMES.size, **settings)

    model = orrery.Model(text)
    model.run()
    found = [model[name] if name != "t" else model["t$id"] for name in rival.states]
    if not np.allclose(found, expected, rtol=0.01, atol=1e-5 * abs(expected).max()):
        return None
    ours, theirs = measure(build), measure(lambda: rival.build(TIMES))
    return Row(file.stem, len(rival.states), ours, theirs, measure(lambda: build(ERMAX=1e-6, ERABS=1e-8)))


def summary(title: str, rows: list[Row]) -> str:
    first = [row.theirs.first / row.ours.first for row in rows]
    warm = statistics.geometric_mean(row.theirs.warm / row.ours.warm for row in rows)
    matched = statistics.geometric_mean(row.theirs.warm / row.matched.warm for row in rows)
    wait = statistics.median(row.ours.first for row in rows) * 1e3
    ratios = f"{statistics.geometric_mean(first):.2f} | {min(first):.2f} | {warm:.1f} | {matched:.1f}"
    return f"| {title} | {len(rows)} | {wait:.1f} ms | {ratios} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exe", type=Path)
    parser.add_argument("repository", help="a clone of github.com/sys-bio/BiomodelsStore")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only each N-th model")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    def git(*arguments: str) -> bytes:
        return subprocess.run(
            ["git", "-C", options.repository, *arguments], capture_output=True, check=False
        ).stdout

    paths = git("ls-tree", "-r", "-z", "--name-only", "HEAD", "biomodels").decode().split("\0")
    files = {path.split("/")[1]: path for path in paths if path.endswith(".xml")}
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in list(files.items())[:: options.every]:
            file = Path(scratch, f"{name}.xml")
            file.write_bytes(git("show", f"HEAD:{path}"))
            try:
                if row := compare(file, options.exe):
                    rows.append(row)
                    print(row, file=sys.stderr)
            except (orrery.Error, subprocess.CalledProcessError) as error:
                print(f"{name} fails: {error}")

    print("| States | Models | Median wait | First result | Its worst | Warm rerun | With equal tolerances |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    least = 1
    for title, most in CLASSES.items():
        if members := [row for row in rows if least <= row.states <= most]:
            print(summary(title, members))
        least = most + 1
    print(summary("All", rows))


if __name__ == "__main__":
    main()
