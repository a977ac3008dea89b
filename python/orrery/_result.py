from __future__ import annotations

import html
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import value_of
from ._figure import Figure

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas

_HOW_TO_RECORD = "list variables after `dispt`, or in Model(..., record=[...])"


class History(dict[str, NDArray[np.float64]]):
    """The samples of one simulation run, by name. The first is "t"."""

    def __missing__(self, name: str) -> NoReturn:
        raise KeyError(f"'{name}' was not recorded, only {', '.join(self)}; {_HOW_TO_RECORD}")

    def to_pandas(self) -> pandas.DataFrame:
        """A table indexed by t."""
        import pandas

        return pandas.DataFrame(dict(self)).set_index("t")


class Result(_core.ResultBase, Mapping[str, Any]):
    """The final variables of a run, by name, and all else that it produced. Later runs leave it alone."""

    def _get(self, name: str) -> Any:
        """The base class calls this for what is not a plain number."""
        return value_of(self._outcome.variable(name))

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._outcome.variables)

    def __len__(self) -> int:
        return len(self._outcome.variables)

    @property
    def output(self) -> str:
        """What the program printed."""
        return self._outcome.output

    @property
    def statistics(self) -> dict[str, Any]:
        """Counts of runs, steps and events, times in seconds, and the engine's choices."""
        return self._outcome.statistics

    @cached_property
    def histories(self) -> list[History]:
        """One for each simulation run, together with the runs that continue it."""
        return [
            History((name, np.asarray(column)) for name, column in run) for run in self._outcome.histories
        ]

    @property
    def history(self) -> History:
        """That of the last run."""
        return self._recorded()[-1]

    @cached_property
    def figures(self) -> list[Figure]:
        return [Figure(self._session, figure) for figure in self._outcome.figures]

    def to_pandas(self, rows: Literal["samples", "replicas"] = "samples") -> pandas.DataFrame:
        """The histories, indexed by t or by (run, t) if there are several; or each replica's final values."""
        import pandas

        if rows == "replicas":
            arrays = {
                name: value_of(value)
                for name, value in self._outcome.variables
                if isinstance(value, _core.Array) and value.is_replicated
            }
            if not arrays:
                raise LookupError("this run has no replicas")
            table = pandas.DataFrame({name: values for name, values in arrays.items() if values.ndim == 1})
            return table.set_axis(pandas.RangeIndex(1, len(table) + 1, name="replica"))
        if rows != "samples":
            raise ValueError(f"rows must be 'samples' or 'replicas', not {rows!r}")
        tables = [history.to_pandas() for history in self._recorded()]
        return tables[0] if len(tables) == 1 else pandas.concat(dict(enumerate(tables, 1)), names=["run"])

    def plot(self) -> matplotlib.figure.Figure:
        """Draws the program's figures in one new pyplot figure."""
        from ._matplotlib import draw_all

        if not self.figures:
            raise LookupError(f"the program drew nothing; {_HOW_TO_RECORD}")
        return draw_all([figure.description() for figure in self.figures])

    def __repr__(self) -> str:
        counts = f"variables: {len(self)}, histories: {len(self.histories)}, figures: {len(self.figures)}"
        return f"<orrery.Result {counts}>"

    def _repr_html_(self) -> str:
        text = self.output or ("" if self.figures else repr(self))
        return f"<pre>{html.escape(text)}</pre>" + "".join(figure._repr_html_() for figure in self.figures)

    def _recorded(self) -> list[History]:
        if not self.histories:
            raise LookupError(f"no history was recorded; {_HOW_TO_RECORD}")
        return self.histories
