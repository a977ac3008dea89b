"""Orrery simulates dynamic systems written in the DESIRE language.

>>> import orrery
>>> result = orrery.run("servo.src", gain=3)
>>> result["x"], result.history["x"]
>>> result.plot()
"""

from ._control import Bode, StateSpace
from ._core import Snapshot
from ._core import version as __version__
from ._devices import Device, devices
from ._errors import Error, ModelWarning
from ._figure import Figure
from ._model import Model, run, sensitivity
from ._result import History, Result
from ._steady import Branch, FixedPoints
from ._studies import Fit, Influence, Sensitivity

__all__ = [
    "Bode",
    "Branch",
    "Device",
    "Error",
    "Figure",
    "Fit",
    "FixedPoints",
    "History",
    "Influence",
    "Model",
    "ModelWarning",
    "Result",
    "Sensitivity",
    "Snapshot",
    "StateSpace",
    "__version__",
    "devices",
    "run",
    "sensitivity",
]
