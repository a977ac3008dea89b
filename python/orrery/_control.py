"""The counterparts of `linearize`, `bode` and `stability`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._steady import result_of

if TYPE_CHECKING:
    from ._model import Model


class StateSpace(NamedTuple):
    """x' = A x + B u and y = C x + D u, with the states in the order of their equations."""

    A: NDArray[np.float64]
    B: NDArray[np.float64]
    C: NDArray[np.float64]
    D: NDArray[np.float64]


@dataclass(frozen=True)
class Bode:
    """Frequencies are in radians per unit of time, gains in decibels and phases in degrees."""

    frequency: NDArray[np.float64]
    gain: NDArray[np.float64]
    phase: NDArray[np.float64]
    gain_margin: float | None = None
    """Only a loop has margins. One is infinite if the loop has no such crossing."""
    phase_margin: float | None = None

    @property
    def response(self) -> NDArray[np.complex128]:
        return np.asarray(10 ** (self.gain / 20) * np.exp(1j * np.radians(self.phase)))


def linearize(
    model: Model, inputs: str | Iterable[str], outputs: str | Iterable[str], label: str
) -> StateSpace:
    sources, targets = (names if isinstance(names, str) else ", ".join(names) for names in (inputs, outputs))
    if not sources and not targets:
        model.execute(f"linearize {label} analysis_A")
        size = len(model["analysis_A"])
        return StateSpace(model["analysis_A"], np.zeros((size, 0)), np.zeros((0, size)), np.zeros((0, 0)))
    if not sources or not targets:
        raise ValueError("give both inputs and outputs, or neither")
    names = [f"analysis_{field}" for field in StateSpace._fields]
    model.execute(f"linearize {label} {', '.join(names)} from {sources} to {targets}")
    return StateSpace(*(model[name] for name in names))


def bode(model: Model, signal: str, output: str | None, frequencies: ArrayLike | None, label: str) -> Bode:
    line = f"bode {label} at {signal}" if output is None else f"bode {label} from {signal} to {output}"
    if frequencies is not None:
        values = np.asarray(frequencies, dtype=np.float64).ravel()
        name = f"analysis_frequencies_{len(values)}"
        try:
            model[name]
        except Error:
            model.execute(f"ARRAY {name}[{len(values)}]")
        model[name] = values
        line += f" over {name}"
    frequency, gain, phase = result_of(model, line).T
    if output is not None:
        return Bode(frequency, gain, phase)
    return Bode(frequency, gain, phase, model["GAINMARGIN"], model["PHASEMARGIN"])


def stability(model: Model, label: str) -> NDArray[np.complex128]:
    real, imaginary = result_of(model, f"stability {label}").T
    return np.asarray(real + 1j * imaginary)
