import math
import pickle
import runpy
import sys
from pathlib import Path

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
    with pytest.warns(orrery.ModelWarning, match="'y' is not finite"):
        orrery.run("a = 0 | NN = 2 | drun\nDYNAMIC\ny = 1/a")


def test_the_example_finds_the_true_parameters(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(sys, "argv", ["fit"])
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/fit_oscillator.py"))
    np.testing.assert_allclose(example["fit"].x, [4, 0.5], atol=0.03)
