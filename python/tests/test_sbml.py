"""SBML files are taken for programs."""

from pathlib import Path

import numpy as np

import orrery

DOSING = Path(__file__).parents[2] / "tests/sbml/models/dosing.xml"


def test_a_file_runs_and_is_swept() -> None:
    model = orrery.Model(DOSING)
    assert model.parameters["ka"] == 0.8
    rates = np.array([0.5, 1, 2])
    np.testing.assert_allclose(model.run(TMAX=1, ka=rates)["gut"], 200 * np.exp(-rates), rtol=1e-5)


def test_its_text_runs() -> None:
    assert orrery.run(DOSING.read_text(), TMAX=1)["gut"] == orrery.run(str(DOSING), TMAX=1)["gut"]
