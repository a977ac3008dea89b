#!/usr/bin/env python3
"""Time replicas on an OpenCL device beside a hand-written kernel and JAX. See docs/gpu.md."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
# JAX would otherwise keep three quarters of the GPU's memory from the others.
os.environ["XLA_PYTHON_CLIENT_ALLOCATOR"] = "platform"

import in_jax  # noqa: E402
import jax  # noqa: E402
from servo_scan import servo_scan  # noqa: E402

TARGETS = {"hand-written": 0.9, "JAX": 2.0}
REPEATS = 3


@dataclass(frozen=True)
class Workload:
    program: Path
    replicas: int
    agreement: float  # Relative, of the peers' results with the six digits that Orrery prints


WORKLOADS = {
    "lorenz_fixed": Workload(HERE / "lorenz-fixed.src", 8388608, 1e-5),
    "lorenz_controlled": Workload(HERE / "lorenz-controlled.src", 8388608, 1e-5),
    "servo": Workload(HERE.parent / "workloads/servo-replicated.src", 524288, 0.05),
}


@dataclass(frozen=True, order=True)
class Timing:
    kernels: float
    with_transfers: float | None
    result: float


def digest_of(command: list[str]) -> bytes:
    """Of every variable of every replica."""
    with subprocess.Popen([*command, "--vars", "/dev/stdout"], stdout=subprocess.PIPE) as process:
        digest = hashlib.file_digest(process.stdout, "sha256").digest()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return digest


def time_orrery(command: list[str]) -> Timing:
    run = subprocess.run([*command, "--stats"], capture_output=True, text=True, check=True)
    seconds = {name: float(value) for name, value in re.findall(r"^(\w+) +([\d.]+) s$", run.stderr, re.M)}
    return Timing(seconds["kernels"], seconds["run"] - seconds["compile"], float(run.stdout))


def time_hand_written(command: list[str]) -> Timing:
    return Timing(*map(float, subprocess.check_output(command).split()))


def time_jax(name: str, replicas: int) -> Timing:
    """With its input and its output on the device. The first call compiles."""
    rho = jax.numpy.linspace(0, 21, replicas).block_until_ready()
    start = time.perf_counter()
    if name == "servo":
        values = servo_scan(jax.random.PRNGKey(0), n=replicas)
    else:
        _, _, values = getattr(in_jax, name)(rho)
    values.block_until_ready()
    return Timing(time.perf_counter() - start, None, float(values.mean()))


def compare(name: str, options: argparse.Namespace) -> bool:
    workload = WORKLOADS[name]
    replicas = workload.replicas // options.divide
    on_processor = [str(options.build / "bin/orrery"), "run", str(workload.program), "--set", f"n={replicas}"]
    on_device = [*on_processor, "--device", options.device]
    is_good = digest_of(on_device) == digest_of(on_processor)
    print(f"\n{name}, {replicas:,} replicas: {'the same' if is_good else 'OTHER'} bits as on the processor")

    by_hand = [str(options.build / "bin/bench_gpu"), options.device, name, str(replicas)]
    rivals: dict[str, Callable[[], Timing]] = {
        "Orrery": lambda: time_orrery(on_device),
        **({} if name == "servo" else {"hand-written": lambda: time_hand_written(by_hand)}),
        "JAX": lambda: time_jax(name, replicas),
    }
    rounds = [{rival: measure() for rival, measure in rivals.items()} for _ in range(REPEATS)]
    best = {rival: min(timings[rival] for timings in rounds) for rival in rivals}
    ours = best["Orrery"]
    for rival, timing in best.items():
        line = f"  {rival:13} kernels {timing.kernels * 1e3:9.1f} ms"
        if timing.with_transfers is not None:
            line += f", with transfers {timing.with_transfers * 1e3:9.1f} ms"
        if rival in TARGETS:
            ratio = timing.kernels / ours.kernels
            agrees = abs(timing.result - ours.result) <= workload.agreement * abs(ours.result)
            line += f"; Orrery is {ratio:.2f}x, of {TARGETS[rival]}x" + ("" if agrees else ", and DISAGREES")
            is_good = is_good and agrees and ratio >= TARGETS[rival]
        print(line, flush=True)
    return is_good


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder of the `test` preset")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--device", default="opencl", help="as for orrery")
    parser.add_argument("--divide", type=int, default=1, help="run so many times fewer replicas")
    options = parser.parse_args()
    subprocess.run(["cmake", "--build", options.build, "--target", "orrery", "bench_gpu"], check=True)
    subprocess.run([options.build / "bin/orrery", "devices"], check=True)
    print(f"Orrery and the hand-written kernel use {options.device}, and JAX {jax.devices()[0].device_kind}")
    verdicts = [compare(name, options) for name in options.workloads]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
