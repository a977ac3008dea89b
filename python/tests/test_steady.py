"""Steady states, branches and fixed points come back as arrays."""

import numpy as np
import pytest

import orrery

CUBIC = "r = -1 | x = -1.3\nDYNAMIC\nd/dt x = r + x - x^3\nd/dt y = 2*x - y"


@pytest.fixture
def model() -> orrery.Model:
    model = orrery.Model(CUBIC)
    model.start()
    return model


def test_steady_trims_a_parameter(model: orrery.Model) -> None:
    np.testing.assert_allclose(model.steady("r", {"y": -4}), [-2, -4])
    assert model["r"] == pytest.approx(-6)


def test_a_failure_leaves_the_state_alone(model: orrery.Model) -> None:
    with pytest.raises(orrery.Error, match="no steady state"):
        model.steady("r", {"x^2": -1})
    assert (model["r"], model["x"]) == (-1, -1.3)


def test_follow_gives_the_branch(model: orrery.Model) -> None:
    branch = model.follow("r", 1)
    x = branch.states[:, 0]
    np.testing.assert_allclose(branch.parameter, x**3 - x, atol=1e-14)
    np.testing.assert_allclose(branch.folds, np.array([2, -2]) / np.sqrt(27))
    assert branch.hopfs.size == 0
    assert branch.stable[abs(x) > 0.58].all()
    assert not branch.stable[abs(x) < 0.57].any()


def test_portrait_gives_the_fixed_points(model: orrery.Model) -> None:
    model["r"] = 0
    points = model.portrait("x", "y", ((-2, 2), (-3, 3)))
    np.testing.assert_allclose(points.places, [[-1, -2], [0, 0], [1, 2]])
    np.testing.assert_allclose(points.eigenvalues, [[-1, -2], [1, -1], [-1, -2]])
