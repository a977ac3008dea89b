import datetime
import os
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _control, _core, _steady, _studies
from ._arrays import doubles_of, value_of
from ._errors import ModelWarning
from ._result import History, Result
from ._tables import Table, columns_of, days_of

Source = str | os.PathLike[str]
Choice = TypeVar("Choice")
_NUMBER = (float, int)


class Model(_core.ModelBase):
    """A program that is read once and run many times. New parameter values compile nothing.

    `source` is a path or the program's text. `record` names scalars to keep histories of, besides those in
    the program's output lists; True records every scalar of a segment that has no list. `echo` prints the
    program's output as it comes, and `ask` answers its `input` statements. `tables` gives frames that
    stand in for the files of TABLE, as `set_table` does. The other options are those of `orrery run`.

    `model[name]` is a copy of a variable's present value. Assigning to it sets an existing variable, by
    NumPy's rules of broadcasting.
    """

    def __init__(
        self,
        source: Source,
        *,
        record: Iterable[str] | bool = False,
        tables: Mapping[str, Table] | None = None,
        histories: bool = True,
        figures: bool = True,
        seed: int | None = None,
        rng: Literal["default", "drand48"] = "default",
        engine: Literal["auto", "interpret", "compile"] = "auto",
        threads: int = 0,
        cpu: str = "",
        device: str = "cpu",
        echo: bool = False,
        ask: Callable[[str], str | None] | None = None,
        allow_shell: bool = False,
    ) -> None:
        if threads < 0 or (seed is not None and seed < 0):
            raise ValueError("threads and seed must not be negative")
        options = _core.Options()
        if isinstance(record, bool):
            options.record_unlisted = record
        else:
            options.record = [record] if isinstance(record, str) else list(record)
        options.histories = histories
        options.figures = figures
        options.seed = seed
        options.generator = _choose("rng", rng, _core.Generator.__members__)
        options.engine = _choose("engine", engine, _core.Engine.__members__)
        options.threads = threads
        options.cpu = cpu
        options.device = device
        options.on_warning(_warn)
        if echo:
            options.on_print(lambda text: sys.stdout.write(text))
        if ask:
            options.on_input(ask)
        if allow_shell:
            options.on_shell(lambda line, folder: subprocess.call(line, shell=True, cwd=folder or None))
        if isinstance(source, str) and not _names_a_file(source):
            self._session = _core.Session("<text>", source, options)
        else:
            self._session = _core.Session(os.fspath(source), None, options)
        for file, table in (tables or {}).items():
            self.set_table(file, table)

    def set_table(self, file: str, table: Table) -> None:
        """From now on, the TABLE statement that names `file` takes a copy of this frame instead.

        NaN, NaT, None and pandas.NA are missing values, and dates become days since 1970.
        """
        self._session.set_table(file, columns_of(table))

    @property
    def parameters(self) -> dict[str, float]:
        """The names to which the script first gives a plain number, with those numbers."""
        return self._session.constants()

    def go(self) -> Result:
        """Goes on after `start`, a STOP statement or Ctrl-C."""
        return self._result(not self._session.go())

    def execute(self, line: str) -> Result:
        """Runs a line of statements, such as "gain = 3 | drun", on the live state."""
        return self._result(not self._session.execute(line))

    def start(self, /, **parameters: ArrayLike | datetime.date) -> None:
        """Like `run`, but waits before the first `drun`, for `step` or `go`."""
        self._set_parameters(parameters)
        self._session.start()

    def fit(self, residuals: str, over: _studies.Varied, body: str = "reset | drun") -> _studies.Fit:
        """Runs `fit` on the live state. `over` lists names, or maps each to its bounds or to None."""
        return _studies.fit(self, residuals, over, body)

    def influence(self, output: str, over: _studies.Names, body: str = "reset | drun") -> _studies.Influence:
        """Runs `influence` on the live state, whose replicas hold the inputs."""
        return _studies.influence(self, output, over, body)

    def snapshot(self) -> _core.Snapshot:
        """A copy of the variables, time, delays, clocks and random streams."""
        return self._session.snapshot()

    def restore(self, snapshot: _core.Snapshot) -> None:
        """Goes back to a snapshot of this model, or of another of the same program."""
        self._session.restore(snapshot)

    def steady(
        self, over: str | Iterable[str] = (), where: Mapping[str, float] | None = None, label: str = ""
    ) -> NDArray[np.float64]:
        """Runs `steady` on the live state, and returns the states. `where` maps expressions to values."""
        return _steady.steady(self, over, where or {}, label)

    def follow(self, parameter: str, to: float, label: str = "") -> _steady.Branch:
        """Runs `follow` on the live state."""
        return _steady.follow(self, parameter, to, label)

    def portrait(
        self, x: str, y: str, limits: _steady.Limits | None = None, label: str = ""
    ) -> _steady.FixedPoints:
        """Runs `portrait` on the live state. `result()` has the figure."""
        return _steady.portrait(self, x, y, limits, label)

    def linearize(
        self, inputs: str | Iterable[str] = (), outputs: str | Iterable[str] = (), label: str = ""
    ) -> _control.StateSpace:
        """The matrices A, B, C and D about the live state. `label` names another segment than the first."""
        return _control.linearize(self, inputs, outputs, label)

    def bode(
        self, signal: str, output: str | None = None, frequencies: ArrayLike | None = None, label: str = ""
    ) -> _control.Bode:
        """The frequency response from `signal` to `output`. Without one, that of the loop opened there."""
        return _control.bode(self, signal, output, frequencies, label)

    def stability(self, label: str = "") -> NDArray[np.complex128]:
        """The eigenvalues about the live state, or the poles in the z-plane if the model is sampled."""
        return _control.stability(self, label)

    def result(self) -> Result:
        """What there is so far, as after some steps, an error or Ctrl-C."""
        return self._result(False)

    def save_report(self, file: Source) -> None:
        """Writes the figures, the output and the listing as one HTML page."""
        self._session.save_report(os.fspath(file))

    def close_files(self) -> None:
        """Puts in place the files that a script has left connected at a STOP."""
        self._session.close_files()

    # The base class calls these three for what is not a plain number.

    def _get(self, name: str) -> Any:
        return value_of(self._session.get(name))

    def _set(self, name: str, value: ArrayLike) -> None:
        present = np.asarray(self._get(name))
        values = np.empty_like(present)
        values[...] = doubles_of(name, value, present.dtype.type)
        if values.ndim == 0 and values.dtype == np.float64:
            self._session.set_number(name, float(values))
        else:
            self._session.set_array(name, values.reshape(-1).view(np.float64))

    def _set_parameters(self, parameters: Mapping[str, ArrayLike | datetime.date]) -> None:
        numbers: dict[str, float] = {}
        arrays = {}
        for name, value in parameters.items():
            if isinstance(value, _NUMBER):
                numbers[name] = value
            elif isinstance(value, datetime.date | np.datetime64):
                numbers[name] = float(days_of(value))
            elif (array := doubles_of(name, value)).ndim == 0:
                numbers[name] = float(array)
            elif array.ndim == 1:
                arrays[name] = array
            else:
                raise ValueError(f"'{name}' has shape {array.shape}, but a sweep has one dimension; ravel it")
        self._session.set_parameters(numbers, arrays)


def run(source: Source, /, **parameters: Any) -> Result:
    """Runs a program, given as a path or as text. Options other than `tables` belong to `Model`."""
    return _run_once(source, [], parameters)


def sensitivity(
    source: Source, outputs: _studies.Names, by: _studies.Names, /, **parameters: Any
) -> _studies.Sensitivity:
    """Runs a program as `run` does, and differentiates its last run by parameters or by initial values."""
    calls = [
        [f"sensitivity({output}, {name})" for name in _studies.names_of(by)]
        for output in _studies.names_of(outputs)
    ]
    wanted = [call for row in calls for call in row]
    history = (_run_once(source, wanted, parameters).histories or [History()])[-1]
    if lacking := [call for call in wanted if call not in history]:
        raise LookupError(
            f"the last run has no {lacking[0]}; name numbers of its segment, or elements such as x[1]"
        )
    values = np.array([[history[call] for call in row] for row in calls])
    return _studies.Sensitivity(history["t"], np.moveaxis(values, -1, 0))


def _run_once(source: Source, record: list[str], parameters: dict[str, Any]) -> Result:
    has_tables = isinstance(parameters.get("tables"), Mapping)
    model = Model(source, record=record, tables=parameters.pop("tables") if has_tables else None)
    result = model.run(**parameters)
    model.close_files()
    return result


def _warn(text: str) -> None:
    """Blames the nearest caller outside this module."""
    frames = enumerate(traceback.walk_stack(sys._getframe()), 1)
    level = next((level for level, (frame, _) in frames if frame.f_globals is not globals()), 1)
    warnings.warn(text, ModelWarning, stacklevel=level)


def _names_a_file(source: str) -> bool:
    return "\n" not in source and (
        source.lower().endswith((".src", ".lst", ".xml", ".sbml")) or os.path.exists(source)
    )


def _choose(option: str, word: str, choices: Mapping[str, Choice]) -> Choice:
    if word not in choices:
        raise ValueError(f"{option} must be one of {', '.join(choices)}, not {word!r}")
    return choices[word]
