import numpy as np
import pytest
from scipy.optimize import curve_fit

import orrery

TIMES = np.linspace(0.5, 4, 8)
LEVELS = np.array([2.2, 1.7, 1.2, 0.95, 0.7, 0.48, 0.4, 0.27])

DECAY = """
TABLE 'levels.csv'
ARRAY predicted[size(hours)]
TMAX = 4 | ERMAX = 1e-9 | k = 1 | x = 1
drun
DYNAMIC
d/dt x = -k*x
at hours row i
  predicted[i] = x
  end
"""
TABLES = {"levels.csv": {"hours": TIMES, "level": LEVELS}}


def test_fit_agrees_with_scipy() -> None:
    model = orrery.Model(DECAY, tables=TABLES)
    model.start()
    fit = model.fit("predicted - level", {"k": (0, np.inf), "x": None})
    values, covariance = curve_fit(lambda t, k, x: x * np.exp(-k * t), TIMES, LEVELS, xtol=1e-14, ftol=1e-14)
    assert fit.names == ["k", "x"]
    assert fit.values == pytest.approx(values, rel=1e-6)
    assert fit.covariance == pytest.approx(covariance, rel=1e-4)
    assert fit.errors[0] == pytest.approx(model["se(k)"], rel=1e-12)
    assert fit.residuals == pytest.approx(values[1] * np.exp(-values[0] * TIMES) - LEVELS, abs=1e-6)


def test_fit_of_a_formula_names_elements() -> None:
    model = orrery.Model("TABLE 'levels.csv'\nARRAY c[2]", tables=TABLES)
    model.run()
    fit = model.fit("c[1]*hours + c[2] - level", "c", body="")
    assert fit.names == ["c[1]", "c[2]"]
    assert fit.values == pytest.approx(np.polyfit(TIMES, LEVELS, 1), rel=1e-8)


def test_influence_of_a_sum() -> None:
    model = orrery.Model("REPLICATE 50000\na = gauss() | b = gauss()\nend")
    model.run()
    influence = model.influence("a + 2*b", ["a", "b"], body="")
    assert influence.main == pytest.approx([0.2, 0.8], abs=0.02)
    assert influence.total == pytest.approx([0.2, 0.8], abs=0.02)


def test_sensitivity_of_a_decay() -> None:
    found = orrery.sensitivity(DECAY, "x", ["k", "x"], tables=TABLES, k=0.5)
    assert found.values[:, 0, 0] == pytest.approx(-found.t * np.exp(-0.5 * found.t), abs=1e-7)
    assert found.values[:, 0, 1] == pytest.approx(np.exp(-0.5 * found.t), abs=1e-7)
    with pytest.raises(LookupError, match="nothing"):
        orrery.sensitivity(DECAY, "nothing", "k", tables=TABLES)
