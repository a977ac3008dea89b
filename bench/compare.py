#!/usr/bin/env python3
"""Time orrery beside the fastest peer on each workload, on one core. See docs/performance.md."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import timing

timing.keep_to_one_core()

import peers  # noqa: E402

SCALE = 10
# workload: (fastest peer, ratio to reach, relative agreement, the setting that scales the work, its value)
WORKLOADS = {
    "sweep": (peers.sweep_numba, 0.9, 1e-9, "n", 8192),
    "servo": (peers.servo_jax, 2.0, 0.03, "n", 4096),
    "backprop": (peers.backprop_numba, 4.0, 1e-6, "NN", 400000),
    "heat": (peers.heat_numba, 1.2, 1e-8, "TMAX", 1000),
    "duffing": (peers.duffing_numba, 0.9, 1e-7, "TMAX", 31250),
    "pendulum": (peers.pendulum_heyoka, 2.0, 1e-6, "n", 8192),
}


def is_right(command: list[str], workload: str, expected: float, agreement: float) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        timing.whole_process([*command, "--vars", f"{scratch}/vars.json"])
        variables = json.loads(Path(scratch, "vars.json").read_text())
    if (
        workload == "pendulum"
        and abs(peers.pendulum_angles(1e-16, 8192 * SCALE) - variables["x"]).max() > 1e-8
    ):
        return False
    return abs(variables["result"] - expected) <= agreement * abs(expected)


def compare(workload: str, options: argparse.Namespace) -> tuple[bool, str]:
    peer, target, agreement, setting, value = WORKLOADS[workload]
    command = [
        options.exe,
        "run",
        str(options.programs / f"{workload}.src"),
        "--threads",
        "1",
        "--set",
        f"{setting}={value * SCALE}",
        *(["--cpu", options.cpu] if options.cpu else []),
    ]
    try:
        ours = min(timing.whole_process(command).seconds for _ in range(3))
    except subprocess.CalledProcessError:
        return False, f"{workload} does not run"
    theirs, expected = timing.best_call(peer, SCALE, calls=3)  # The first one compiles
    print(f"{workload}: {ours * 1e3:.0f} ms, {peer.__name__} {theirs * 1e3:.0f} ms")
    if not is_right(command, workload, expected, agreement):
        return False, f"{workload} gives a wrong result"
    return theirs / ours >= target, f"{workload} {theirs / ours:.2f}x of {target}x"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exe")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--programs", type=Path, default=Path(__file__).parent / "workloads")
    parser.add_argument("--cpu", help="passed to orrery")
    options = parser.parse_args()
    reached, summaries = zip(*(compare(workload, options) for workload in options.workloads), strict=True)
    print(", ".join(summaries))
    return 0 if all(reached) else 1


if __name__ == "__main__":
    sys.exit(main())
