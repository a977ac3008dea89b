"""The counterparts of `steady`, `follow` and `portrait`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._model import Model

Limits = tuple[tuple[float, float], tuple[float, float]]

_RESULT = "analysis_result"


@dataclass(frozen=True)
class Branch:
    """`states[i, k]` is state k, in the order of the equations, at the steady state for `parameter[i]`."""

    parameter: NDArray[np.float64]
    states: NDArray[np.float64]
    stable: NDArray[np.bool_]
    folds: NDArray[np.float64]
    hopfs: NDArray[np.float64]


@dataclass(frozen=True)
class FixedPoints:
    """Both arrays have a row of two for each fixed point."""

    places: NDArray[np.float64]
    eigenvalues: NDArray[np.complex128]


def steady(
    model: Model, over: str | Iterable[str], where: Mapping[str, float], label: str
) -> NDArray[np.float64]:
    names = ", ".join([over] if isinstance(over, str) else over)
    conditions = ", ".join(f"{left} = {float(right)!r}" for left, right in where.items())
    if bool(names) != bool(conditions):
        raise ValueError("`over` and `where` go together, with one condition for each name")
    return result_of(model, f"steady {label} over {names} with {conditions}" if names else f"steady {label}")


def follow(model: Model, parameter: str, to: float, label: str) -> Branch:
    rows = result_of(model, f"follow {label} {parameter} to {float(to)!r}")
    return Branch(rows[:, 0], rows[:, 2:], rows[:, 1] > 0, model["FOLDS"], model["HOPFS"])


def portrait(model: Model, x: str, y: str, limits: Limits | None, label: str) -> FixedPoints:
    ranges = [f"in [{float(low)!r}, {float(high)!r}]" for low, high in limits] if limits else ["", ""]
    rows = result_of(model, f"portrait {label} {x} {ranges[0]}, {y} {ranges[1]}")
    return FixedPoints(rows[:, :2], rows[:, 2::2] + 1j * rows[:, 3::2])


def result_of(model: Model, statement: str) -> NDArray[np.float64]:
    model.execute(f"{statement} into {_RESULT}")
    return np.asarray(model[_RESULT])
