"""What the benchmarks share: one core, and the processor time of a process or of a warm call."""

import os
import resource
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class Usage:
    seconds: float
    peak_bytes: int
    output: str


def keep_to_one_core() -> None:
    """Call it before importing a library whose thread pool sizes itself from the affinity."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def processor_seconds() -> float:
    """User and system time of this process so far, with that of its finished children."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def whole_process(command: list[str], **options: Any) -> Usage:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output)


def best_call(function: Callable[[int], float], size: int, calls: int = 2) -> tuple[float, float]:
    """The least time of a few calls, and the result."""
    times = []
    for _ in range(calls):
        start = processor_seconds()
        result = function(size)
        times.append(processor_seconds() - start)
    return min(times), float(result)
