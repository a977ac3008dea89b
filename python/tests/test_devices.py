import os

import numpy as np
import pytest

import orrery

DEVICE = os.environ.get("ORRERY_TEST_DEVICE", "opencl:Portable Computing Language")
DECAY = "irule 3 | TMAX = 1 | DT = 0.01 | k = 1 | x = 1\ndrun\nDYNAMIC\nd/dt x = -k*x\n"


def test_devices_are_listed() -> None:
    [pocl, *_] = [device for device in orrery.devices() if device.platform == "Portable Computing Language"]
    assert pocl.choice.startswith("opencl:") and pocl.memory > 0 and not pocl.obstacle


def test_a_sweep_has_the_bits_of_the_processor() -> None:
    model = orrery.Model(DECAY, device=DEVICE)
    for rates in (np.linspace(0, 2, 300), np.linspace(1, 3, 70)):
        result = model.run(k=rates)
        assert result.statistics["device"].startswith("opencl:")
        assert np.array_equal(result["x"], orrery.run(DECAY, k=rates)["x"])
        assert result["x"] == pytest.approx(np.exp(-rates))


def test_a_single_run_warns_and_a_wrong_device_is_an_error() -> None:
    with pytest.warns(orrery.ModelWarning, match="on the processor"):
        orrery.Model(DECAY, device=DEVICE).run()
    with pytest.raises(orrery.Error, match="'gpu' is not a device"):
        orrery.Model(DECAY, device="gpu")
