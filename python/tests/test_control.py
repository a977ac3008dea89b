import numpy as np
import pytest

import orrery

LOOP = """
gain = 4 | target = 0 | TMAX = 1
drun
DYNAMIC
u = gain*(target - z)
d/dt x = u - x | d/dt y = x - y | d/dt z = y - z
label SAMPLED
d/dt x = u
every 0.1
  u = -gain*x
  end
"""


@pytest.fixture
def model() -> orrery.Model:
    started = orrery.Model(LOOP)
    started.start()
    return started


def test_linearize_gives_the_matrices(model: orrery.Model) -> None:
    a, b, c, d = model.linearize(["target", "u"], "z")
    assert a.tolist() == [[-1, 0, -4], [1, -1, 0], [0, 1, -1]]
    assert b.tolist() == [[4, 1], [0, 0], [0, 0]]
    assert c.tolist() == [[0, 0, 1]]
    assert d.tolist() == [[0, 0]]
    assert model.linearize().A.tolist() == a.tolist()
    with pytest.raises(ValueError, match="both"):
        model.linearize("target")


def test_bode_gives_the_response_at_given_frequencies(model: orrery.Model) -> None:
    for frequencies in ([10, 0.1, 1], [2, 3, 4], [5]):
        s = 1j * np.array(frequencies)
        found = model.bode("target", "z", frequencies)
        assert found.response == pytest.approx(4 / ((s + 1) ** 3 + 4), rel=1e-12)
        assert found.gain_margin is None


def test_bode_gives_the_margins_of_a_loop(model: orrery.Model) -> None:
    found = model.bode("u")
    assert found.gain_margin == pytest.approx(20 * np.log10(2))
    assert found.phase == pytest.approx(-3 * np.degrees(np.arctan(found.frequency)))
    assert model.bode("u", label="SAMPLED").gain_margin == pytest.approx(20 * np.log10(5))
    with pytest.raises(orrery.Error, match="is a parameter"):
        model.bode("gain")


def test_stability_gives_eigenvalues_or_poles(model: orrery.Model) -> None:
    assert np.poly(model.stability()) == pytest.approx([1, 3, 3, 5])
    assert max(model.stability("SAMPLED"), key=abs) == pytest.approx(0.6)
