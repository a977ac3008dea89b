"""Exported FMUs under an importer that is not ours. `scripts/check-fmu` runs these."""

import os
import subprocess

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

HYBRID = """
BLOCK Oven(target; heat, sensor, power, alarm)
  heat = Integral(power - heat, 0)
  sensor = Integral(fast*(heat - sensor), 0)
  every 0.25
    power = PID(target - sensor, gain, 2, 0)
    end
  when sensor > 0.8
    alarm = t
    end
  end
fast = 1e6 | gain = 1.5 | TMAX = 8 | NN = 65 | ERMAX = 1e-8
drun
DYNAMIC
heat, sensor, power, alarm = Oven(1 + Step(4))
dispt heat, sensor, power, alarm
"""


def orrery(folder, *arguments):
    subprocess.run([os.environ["ORRERY"], *arguments], cwd=folder, check=True, capture_output=True)


def export(folder, program):
    (folder / "p.src").write_text(program)
    orrery(folder, "export", "p.src", "--fmu", "p.fmu")
    unit = str(folder / "p.fmu")
    assert validate_fmu(unit) == []
    return unit


def test_a_stiff_block_with_events_and_ticks_gives_the_simulators_values(tmp_path):
    unit = export(tmp_path, HYBRID)
    orrery(tmp_path, "run", "p.src", "--csv", "p.csv")
    simulated = np.genfromtxt(tmp_path / "p.csv", delimiter=",", names=True)
    target = np.array([(0, 1), (3.9, 1), (3.95, 2), (8, 2)], dtype=[("time", float), ("target", float)])
    result = fmpy.simulate_fmu(unit, output_interval=0.125, input=target)
    assert 0 < result["alarm"][-1] < 4
    for name in ["heat", "sensor", "power", "alarm"]:
        np.testing.assert_allclose(result[name], simulated[name], rtol=0, atol=1e-7)


def test_sources_keep_the_importers_time(tmp_path):
    unit = export(
        tmp_path, "BLOCK Sources(; step, square)\n  step = Step(100)\n  square = Square(2)\n  end\n"
    )
    result = fmpy.simulate_fmu(unit, stop_time=200, output_interval=0.1)
    tenths = np.arange(2001)
    np.testing.assert_array_equal(result["step"], tenths >= 1000)
    np.testing.assert_array_equal(result["square"], np.where(tenths % 20 < 10, 1, -1))


def test_start_values_need_not_be_finite(tmp_path):
    unit = export(tmp_path, "top = 1e308*10\nBLOCK Cap(u; y)\n  y = min(u, top)\n  end\n")
    assert fmpy.simulate_fmu(unit, start_values={"u": 3})["y"][-1] == 3


def test_a_failed_step_is_an_error(tmp_path):
    unit = export(tmp_path, "TMAX = 2\nBLOCK Runaway(; x)\n  x = Integral(x^2, 1)\n  end\n")
    messages = []
    with pytest.raises(FMICallException):
        fmpy.simulate_fmu(unit, logger=lambda *arguments: messages.append(arguments[-1].decode()))
    assert "p.src:3:" in messages[0]
    assert "cannot be followed" in messages[0]
