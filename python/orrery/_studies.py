"""The counterparts of `fit`, `influence` and `sensitivity`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._model import Model

Names = str | Iterable[str]
Varied = Names | Mapping[str, tuple[float, float] | None]


@dataclass(frozen=True)
class Fit:
    """The arrays follow `names`, in which an array has an entry for each element."""

    names: list[str]
    values: NDArray[np.float64]
    errors: NDArray[np.float64]
    """The standard errors. One is infinite if the data leave that value open."""
    covariance: NDArray[np.float64]
    residuals: NDArray[np.float64]


@dataclass(frozen=True)
class Influence:
    """Sobol's indices, in the order of `names`."""

    names: list[str]
    main: NDArray[np.float64]
    total: NDArray[np.float64]


@dataclass(frozen=True)
class Sensitivity:
    """`values[i, j, k]` is the derivative of output j by parameter k, at the time `t[i]`."""

    t: NDArray[np.float64]
    values: NDArray[np.float64]


def names_of(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def fit(model: Model, residuals: str, over: Varied, body: str) -> Fit:
    bounds = over if isinstance(over, Mapping) else dict.fromkeys(names_of(over))
    listed = [name + _range(limits) for name, limits in bounds.items()]
    _study(model, f"fit {residuals} over {', '.join(listed)}", body)
    covariance = model["fit(covariance)"]
    names = [element for name in bounds for element in _elements(model, name)]
    return Fit(names, model["fit(values)"], np.sqrt(np.diag(covariance)), covariance, model["fit(residuals)"])


def influence(model: Model, output: str, over: Names, body: str) -> Influence:
    names = names_of(over)
    _study(model, f"influence {output} over {', '.join(names)}", body)
    main, total = (
        np.array([model[f"{kind}_effect({name})"] for name in names]) for kind in ("main", "total")
    )
    return Influence(names, main, total)


def _study(model: Model, opener: str, body: str) -> None:
    model.execute("\n".join([opener, body, "end"]))


def _range(limits: tuple[float, float] | None) -> str:
    """The language has no word for infinity, but an overflow makes it."""
    if limits is None:
        return ""
    low, high = (f"{math.copysign(1e308, x)}*10" if math.isinf(x) else repr(float(x)) for x in limits)
    return f" in [{low}, {high}]"


def _elements(model: Model, name: str) -> list[str]:
    shape = () if "[" in name else np.shape(model[name])
    if not shape:
        return [name]
    return [f"{name}[{', '.join(str(i + 1) for i in index)}]" for index in np.ndindex(*shape)]
