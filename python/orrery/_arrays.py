"""Conversions between NumPy and the extension's buffers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core


def value_of(array: float | _core.Array) -> Any:
    """A float, a complex number, or a NumPy array that views `array`."""
    if isinstance(array, float):
        return array
    values = np.asarray(array)
    return values.view(np.complex128)[..., 0][()] if array.is_complex else values


def doubles_of(name: str, value: ArrayLike, dtype: type = np.float64) -> NDArray[Any]:
    """A contiguous copy. Text, None and a lost imaginary part are refused, which NumPy alone lets pass."""
    array = np.asarray(value)
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"'{name}' takes real numbers, not {value!r}")
    return array.astype(dtype, order="C")
