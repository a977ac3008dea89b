import inspect
import math
import pickle
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import orrery

DECAY = """gain = 1 | x = 1 | TMAX = 1 | NN = 11 | ERMAX = 1e-10
drun
DYNAMIC
y = 2*x
d/dt x = -gain*x
dispt x
"""


def test_runs_a_path_or_text(tmp_path: Path) -> None:
    file = tmp_path / "decay.src"
    file.write_text(DECAY)
    for source in (DECAY, file, str(file)):
        assert orrery.run(source, gain=3)["x"] == pytest.approx(math.exp(-3))
    assert orrery.run("a = 2 | write a*a").output == "4\n"
    with pytest.raises(orrery.Error, match="absent"):
        orrery.run("absent.src")


def test_reruns_build_nothing_and_leave_earlier_results_alone() -> None:
    model = orrery.Model(DECAY, engine="compile", record=["y"])
    first = model.run(gain=np.float32(2))
    second = model.run()
    assert first.statistics["compile_seconds"] > 0
    assert second.statistics["compile_seconds"] == second.statistics["build_seconds"] == 0
    t = np.linspace(0, 1, 11)
    np.testing.assert_allclose(first.history["y"], 2 * np.exp(-2 * t), rtol=1e-7)
    np.testing.assert_allclose(second.history["x"], np.exp(-t), rtol=1e-7)
    assert model.parameters["gain"] == 1


@pytest.mark.parametrize(
    "change", ["run", "start", "step", "execute", "restore", "number", "array", "result"]
)
def test_nothing_changes_a_result(change: str) -> None:
    model = orrery.Model("ARRAY a[2]\na[2] = 5 | write 7\n" + DECAY)
    model.start()
    saved = model.snapshot()
    result = model.run(gain=2)
    changes: dict[str, Callable[[], object]] = {
        "run": model.run,
        "start": model.start,
        "step": lambda: model.step(1),
        "execute": lambda: model.execute("a[2] = 0 | write 8 | drun"),
        "restore": lambda: model.restore(saved),
        "number": lambda: model.__setitem__("x", 9),
        "array": lambda: model.__setitem__("a", [1, 2]),
        "result": lambda: (model.result(), model.run()),
    }
    changes[change]()
    assert result["x"] == pytest.approx(math.exp(-2))
    assert result["a"].tolist() == [0, 5]
    assert (result.output, len(result.history["t"]), result.statistics["runs"]) == ("7\n", 11, 1)


def test_a_result_has_the_same_names_before_and_after_it_is_copied() -> None:
    result = orrery.Model("INTEGER n\nn = 3\n" + DECAY).run()
    assert result["x"] == pytest.approx(math.exp(-1))
    for _ in range(2):
        assert not any(name in result for name in ("x'", "DTMIN", "absent"))
        assert result["n"] == 3


def test_parameters_hold_for_one_run() -> None:
    model = orrery.Model("a = 1 | b = 2 | c = 10*a + b")
    calls: list[dict[str, Any]] = [
        {"a": 3},
        {"a": 4},
        {"b": 5},
        {"b": 6, "a": 7},
        {"a": 7, "b": np.int8(8)},
        {},
    ]
    assert [model.run(**given)["c"] for given in calls] == [32, 42, 15, 76, 78, 12]
    model = orrery.Model(DECAY)
    assert [np.shape(model.run(gain=gain)["x"]) for gain in (1, [1, 2], 1)] == [(), (2,), ()]


def test_a_subclass_may_extend_the_methods() -> None:
    class Doubled(orrery.Model):
        def step(self, span: float) -> bool:
            return super().step(span=2 * span)

        def __getitem__(self, name: str) -> Any:
            return 2 * super().__getitem__(name)

    model = Doubled(DECAY)
    model.step(0.5)
    assert model["x"] == pytest.approx(2 * math.exp(-1))
    assert str(inspect.signature(model.run)) == "(**parameters)"
    with pytest.raises(TypeError, match="initialised"):
        Doubled.__new__(Doubled).step(1)


def test_an_array_is_a_sweep() -> None:
    gains = np.linspace(0, 3, 200)[::2]
    result = orrery.run(DECAY, gain=gains, x=2)
    np.testing.assert_allclose(result["x"], 2 * np.exp(-gains), rtol=1e-7)
    table = result.to_pandas("replicas")
    np.testing.assert_array_equal(table["gain"], gains)
    assert table.index[0] == 1


@pytest.mark.parametrize("value", ["3", None, 1j, [[1, 2], [3, 4]]])
def test_a_parameter_must_be_real_numbers(value: float) -> None:
    with pytest.raises((TypeError, ValueError), match="gain"):
        orrery.run(DECAY, gain=value)


def test_arrays_go_in_and_out() -> None:
    model = orrery.Model("ARRAY A[2,3], u[3], y[2]\nCOMPLEX z, w[2]\nSTOP\nVector y = A*u\nw[1] = z*z")
    assert model.run().stopped
    matrix = np.arange(6).reshape(3, 2).T
    model["A"] = matrix
    model["u"] = [1, 10, 100]
    model["z"] = 3 + 4j
    with pytest.raises(ValueError):
        model["A"] = matrix.T
    result = model.go()
    np.testing.assert_array_equal(result["A"], matrix)
    np.testing.assert_array_equal(result["y"], [420, 531])
    np.testing.assert_array_equal(result["w"], [-7 + 24j, 0])
    assert result["z"] == 3 + 4j
    assert "A" in result
    assert "B" not in result


def test_steps_and_goes_back() -> None:
    model = orrery.Model(DECAY)
    model.start(gain=2)
    assert model.step(0.5)
    saved = model.snapshot()
    model["gain"] = 0
    model.step(0.5)
    assert model["x"] == pytest.approx(math.exp(-1))
    model.restore(saved)
    model.step(0.5)
    assert model["x"] == pytest.approx(math.exp(-2))
    assert all((np.diff(history["t"]) > 0).all() for history in model.result().histories)


def test_a_loop_hears_of_its_mistakes() -> None:
    model = orrery.Model(DECAY)
    model.start()
    with pytest.raises(orrery.Error, match="gian"):
        model["gian"] = 2
    with pytest.raises(orrery.Error, match="positive"):
        model.step(-1)
    with pytest.raises(TypeError, match="str"):
        model.step("1")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="span"):
        model.step(spam=1)  # type: ignore[call-arg]
    with pytest.raises(TypeError, match="by name"):
        model.run(1)  # type: ignore[call-arg]
    assert model.step(1)
    assert model["x"] == pytest.approx(math.exp(-1))


def test_errors_have_their_place(tmp_path: Path) -> None:
    file = tmp_path / "wrong.src"
    file.write_text("gain = 1\nx = gian\n")
    with pytest.raises(orrery.Error, match=r"wrong\.src:2:5: error") as caught:
        orrery.run(file)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == (str(file), 2, 5)
    assert "gain" in error.hint


def test_reaches_its_surroundings_only_if_asked(capsys: pytest.CaptureFixture[str], tmp_path: Path) -> None:
    orrery.Model("input a\nwrite 2*a", echo=True, ask=lambda prompt: "21").run()
    assert capsys.readouterr().out == "42\n"
    file = tmp_path / "shell.src"
    file.write_text("sh touch made\n")
    with pytest.raises(orrery.Error, match="shell"):
        orrery.run(file)
    orrery.Model(file, allow_shell=True).run()
    assert (tmp_path / "made").exists()


def test_warns_of_infinities() -> None:
    with pytest.warns(orrery.ModelWarning, match="'y' is not finite") as caught:
        orrery.run("a = 0 | NN = 2 | drun\nDYNAMIC\ny = 1/a")
    assert caught[0].filename == __file__


def test_the_example_finds_the_true_parameters(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(sys, "argv", ["fit"])
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/fit_oscillator.py"))
    np.testing.assert_allclose(example["fit"].x, [4, 0.5], atol=0.03)
