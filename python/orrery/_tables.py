"""Frames and mappings of columns, as stand-ins for the files of TABLE."""

import datetime
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ModelWarning

if TYPE_CHECKING:
    import pandas

Table: TypeAlias = "pandas.DataFrame | pandas.Series | Mapping[str, ArrayLike]"


class Column(NamedTuple):
    name: str
    values: NDArray[np.float64]
    holds_dates: bool
    is_index: bool


def days_of(dates: Any) -> NDArray[np.float64]:
    """Days since 1970, in UTC. NaT gives NaN."""
    if isinstance(dates, datetime.datetime) and dates.tzinfo is not None:
        dates = dates.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    elapsed = np.asarray(dates, "datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(elapsed / np.timedelta64(1, "D"), np.float64)


def columns_of(table: Table) -> list[Column]:
    """Text is left out, with a warning, as it is from a file."""
    columns = []
    for name, values, is_index in _items_of(table):
        array = _plain(values)
        if array.ndim != 1:
            raise ValueError(f"column '{name}' has shape {array.shape}, but needs one dimension")
        if array.dtype.kind == "M":
            columns.append(Column(name, days_of(array), True, is_index))
        elif array.dtype.kind == "m":
            columns.append(Column(name, array / np.timedelta64(1, "D"), False, is_index))
        elif array.dtype.kind in "biuf":
            columns.append(Column(name, array.astype(np.float64, order="C"), False, is_index))
        elif any(_is_number(cell) for cell in array):
            raise TypeError(f"column '{name}' has numbers among text, or as text; use pandas.to_numeric")
        elif not is_index:
            message = f"column '{name}' holds neither numbers nor dates, and is left out"
            warnings.warn(message, ModelWarning, stacklevel=3)
    return columns


def _items_of(table: Table) -> Iterator[tuple[str, Any, bool]]:
    """An index counts if it has a name, or holds dates."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, Mapping) and any(isinstance(x, pandas.Series) for x in table.values()):
        table = pandas.DataFrame(dict(table))  # pairs the rows by their index
    if not isinstance(table, Mapping):
        if not hasattr(table, "index") or not hasattr(table, "items"):
            raise TypeError(f"a table is a pandas frame or a mapping of columns, not {type(table).__name__}")
        table = table.to_frame() if table.ndim == 1 else table
        for level, name in enumerate(table.index.names):
            index = table.index.get_level_values(level)
            if name not in table.columns and (name is not None or _plain(index).dtype.kind == "M"):
                yield "date" if name is None else str(name), index, True
    for name, values in table.items():
        yield str(name), values, False


def _plain(values: Any) -> NDArray[Any]:
    """As NumPy's own numbers or dates where possible, with NaN or NaT for whatever stands for no value."""
    if getattr(getattr(values, "dtype", None), "tz", None) is not None:
        return np.asarray(values.to_numpy("datetime64[ns]"))
    array = np.asarray(values)
    is_missing = np.ma.getmaskarray(values) if np.ma.isMaskedArray(values) else np.zeros(array.shape, bool)
    if array.ndim != 1 or (array.dtype != object and not is_missing.any()):
        return array
    pandas = sys.modules.get("pandas")
    is_missing = is_missing | (pandas.isna(array) if pandas else [x is None or x != x for x in array])
    present = [cell.to_timestamp() if hasattr(cell, "to_timestamp") else cell for cell in array[~is_missing]]
    if present and all(isinstance(cell, datetime.date | np.datetime64) for cell in present):
        dates = np.full(array.shape, "NaT", "datetime64[us]")
        dates[~is_missing] = np.round([days_of(cell) * 86400e6 for cell in present]).astype(np.int64)
        return dates
    if all(not isinstance(cell, str | bytes) and _is_number(cell) for cell in present):
        numbers = np.full(array.shape, np.nan)
        numbers[~is_missing] = present
        return numbers
    return np.asarray(array[~is_missing])


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True
