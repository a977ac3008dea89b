#!/usr/bin/env python3
"""Time each feature through the command line, C++ and Python, beside a peer. See docs/performance.md."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

import timing  # noqa: E402
from catalogue import FEATURES, Feature  # noqa: E402

ROUTES = ("command", "cpp", "python")
HEADERS = (
    "| Large input | n | Command | C++ | Python | Peer | Ratio | Time at 10× | Memory at 10× |\n"  # noqa: RUF001
    "|---|--:|--:|--:|--:|--:|--:|--:|--:|",
    "| Small input | n | Command | C++ | Python | Peer, first result | Peer, warm | Ratio |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|",
)


class Disagreement(Exception):
    pass


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.01 else f"{seconds * 1e3:.2g}"


def ratio(value: float) -> str:
    text = f"{value:.0f}" if value >= 10 else f"{value:.2g}"
    return text if value >= 0.95 else f"**{text}**"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


class Trial:
    """One feature's measurements. Each size has a folder, with the program and its files."""

    def __init__(self, feature: Feature, options: argparse.Namespace, scratch: Path) -> None:
        self.feature, self.options, self.scratch = feature, options, scratch
        paths = f"{HERE.parent}:{options.build}/python"
        self.environment = os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"}

    def process(self, folder: Path, *command: object) -> timing.Usage:
        return timing.whole_process([str(word) for word in command], cwd=folder, env=self.environment)

    def folder(self, n: int) -> Path:
        folder = self.scratch / str(n)
        if not folder.exists():
            shutil.copytree(HERE / "programs", folder)
            if self.feature.reads:
                self.process(folder, sys.executable, HERE / "inputs.py", self.feature.name, n)
        return folder

    def command(self, route: str, program: object, n: int) -> list[object] | None:
        """None if the route cannot do the feature's task."""
        task, output, build, cpu = (
            self.feature.task,
            self.feature.output,
            self.options.build,
            self.options.cpu,
        )
        if route == "cpp":
            return [build / "bin/features_driver", task, program, n, output, cpu]
        if route == "python":
            driver = [self.options.python, HERE / "driver.py", task, program, n, output, cpu]
            return None if task == "csv" else driver
        if task in ("record", "step", "call"):
            return None
        extras = ([] if task == "run" else [f"--{task}", output]) + (["--cpu", cpu] if cpu else [])
        return [build / "bin/orrery", "run", program, "--set", f"n={n}", *extras]

    def ours(self, route: str, n: int, program: object = None, repeats: int = 2) -> timing.Usage | None:
        """The best of a few runs, whose output is cut down to the result."""
        command = self.command(route, program or self.feature.program, n)
        if not command:
            return None
        limited = ["prlimit", f"--cpu={self.options.limit}", *command] if self.options.limit else command
        usages = [self.process(self.folder(n), *limited) for _ in range(repeats)]
        for usage in usages:
            words = usage.output.split()
            if route == "python":
                after_imports = float(words.pop())
                if n != self.feature.small:  # A small input is set against the peer's whole process
                    usage.seconds = after_imports
            usage.output = words[-1]
        return min(usages, key=lambda usage: usage.seconds)

    def theirs(self, sizes: list[int]) -> tuple[float, list[tuple[float, float]]]:
        """The wait for a first result, and for each size the warm time and the result."""
        source = self.feature.source
        if source.endswith(".src"):
            usages = [self.ours("command", n, HERE / "peers" / source) for n in sizes]
            return usages[0].seconds, [(usage.seconds, float(usage.output)) for usage in usages]
        folders = map(self.folder, sizes)
        return json.loads(
            self.process(self.scratch, sys.executable, HERE / "peer.py", source, *folders).output
        )

    def lines_written(self, n: int) -> int:
        if not self.feature.output.endswith((".csv", ".asc")):
            return 0
        with open(self.folder(n) / self.feature.output, "rb") as file:
            return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 16), b""))

    def checked_times(self, n: int, expected: float) -> list[float | None]:
        lines, usages = self.lines_written(n), [self.ours(route, n) for route in ROUTES]
        for usage in filter(None, usages):
            if not abs(float(usage.output) - expected) <= self.feature.agreement * abs(expected):
                raise Disagreement(f"at n = {n} Orrery gives {usage.output}, and the peer {expected}")
        if self.lines_written(n) != lines:
            raise Disagreement(f"at n = {n} the files differ in length")
        return [usage and usage.seconds for usage in usages]

    def growth(self) -> list[str]:
        sizes = self.feature.growth or (self.feature.large, 10 * self.feature.large)
        before, after = (self.ours("cpp", n, repeats=1) for n in sizes)
        if after.seconds > 11 * before.seconds:  # A virtual machine is slow to give out fresh memory
            after = self.ours("cpp", sizes[1], repeats=3)
        return [f"{after.seconds / before.seconds:.1f}", f"{after.peak_bytes / before.peak_bytes:.1f}"]

    def rows(self) -> tuple[str, str]:
        feature = self.feature
        first, ((warm_small, small_result), (warm, result)) = self.theirs([feature.small, feature.large])
        small, large = (
            self.checked_times(feature.small, small_result),
            self.checked_times(feature.large, result),
        )
        # Without a command, the comparison is with Python, in which the peer's loop is written too.
        return row(
            feature.title,
            f"{feature.large:,}",
            *map(milliseconds, large),
            f"{milliseconds(warm)}, {feature.peer}",
            ratio(warm / (large[0] or large[2])),
            *(["", ""] if self.options.no_growth else self.growth()),
        ), row(
            f"`{feature.name}`",
            f"{feature.small:,}",
            *map(milliseconds, [*small, first, warm_small]),
            ratio(first / (small[0] or small[2])),
        )


def main() -> int:
    features = {feature.name: feature for feature in FEATURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="built with the preset test")
    parser.add_argument("features", nargs="*", default=list(features), help=", ".join(features))
    parser.add_argument("--cpu", default="", help="passed to Orrery")
    parser.add_argument("--python", default="/usr/bin/python3", help="the one that Orrery was built for")
    parser.add_argument("--limit", type=int, help="seconds after which one of Orrery's runs fails")
    parser.add_argument("--no-growth", action="store_true", help="skip the runs at ten times the size")
    options = parser.parse_args()
    if unknown := set(options.features) - set(features):
        parser.error(f"no such feature: {', '.join(unknown)}")

    timing.keep_to_one_core()
    small_rows = []
    print(HEADERS[0])
    for name in options.features:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                large, small = Trial(features[name], options, Path(scratch)).rows()
            except (subprocess.CalledProcessError, Disagreement) as failure:
                print(f"{name}: {failure}", file=sys.stderr)
                continue
        print(large, flush=True)
        small_rows.append(small)
    print("", HEADERS[1], *small_rows, sep="\n")
    return 0 if len(small_rows) == len(options.features) else 1


if __name__ == "__main__":
    sys.exit(main())
