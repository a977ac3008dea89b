from dataclasses import dataclass

from . import _core


@dataclass(frozen=True)
class Device:
    """An OpenCL device, on which replicas can run in place of the processor."""

    choice: str
    """For the `device` of a Model, such as "opencl:0"."""
    name: str
    platform: str
    is_gpu: bool
    memory: int
    """In bytes."""
    obstacle: str
    """Why it cannot be used, such as "has no double precision"; or empty."""


def devices() -> list[Device]:
    """Those of this machine. There are none if OpenCL or its drivers are not installed."""
    return [Device(*fields) for fields in _core.devices()]
