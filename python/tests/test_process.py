"""How the package shares a process with threads, signals and other libraries."""

import math
import signal
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

import orrery
from orrery import _core

ENDLESS_RUN = "irule 3 | DT = 0.001 | TMAX = 1e9 | NN = 2 | drun\nDYNAMIC\nd/dt x = cos(t)"
ENDLESS_ENSEMBLE = "REPLICATE 500\nx = ran()\nend\n" + ENDLESS_RUN
ENDLESS_SCRIPT = "x = 0\nrepeat\nx = x + 1\nuntil x < 0"


def interrupt_from_another_thread(model: orrery.Model, endless: Callable[[], object]) -> None:
    def press_ctrl_c() -> None:
        # Only a thread that gets the GIL during the run can find the model busy.
        try:
            while True:
                model.result()
        except RuntimeError:
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
    signal.signal(signal.SIGINT, previous)
    assert model.execute("write 2").output == "2\n"


@pytest.mark.parametrize("program", [ENDLESS_RUN, ENDLESS_ENSEMBLE, ENDLESS_SCRIPT])
def test_another_thread_runs_meanwhile_and_ctrl_c_pauses(program: str) -> None:
    model = orrery.Model(program)
    interrupt_from_another_thread(model, model.run)


def test_a_long_call_after_many_short_ones_lets_go_of_the_gil() -> None:
    model = orrery.Model(ENDLESS_RUN, histories=False, figures=False)
    for _ in range(1000):
        model.run(TMAX=0.001)
    interrupt_from_another_thread(model, model.run)
    model.start()
    for _ in range(1000):
        model.step(0.001)
    interrupt_from_another_thread(model, lambda: model.step(1e9))


def test_threads_that_share_a_model_get_their_own_results_or_an_error() -> None:
    model = orrery.Model("k = 0 | x = 2*k")

    def run(k: int) -> float | None:
        try:
            return float(model.run(k=k)["x"])
        except RuntimeError:
            return None

    with ThreadPoolExecutor(3) as pool:
        ends = {k: x for k, x in enumerate(pool.map(run, range(3000))) if x is not None}
    assert ends
    assert ends == {k: 2 * k for k in ends}


def test_a_callback_finds_the_model_busy_and_may_fail() -> None:
    model: orrery.Model = orrery.Model("input a", ask=lambda prompt: str(model["PI"]))
    for _ in range(100):
        with pytest.raises(RuntimeError, match="running"):
            model.run()


def test_exports_nothing_that_could_clash_with_another_llvm() -> None:
    table = subprocess.check_output(["nm", "--dynamic", "--defined-only", _core.__file__], text=True)
    assert [line.split()[-1] for line in table.splitlines()] == ["PyInit__core"]


def test_compiles_beside_numba() -> None:
    numba = pytest.importorskip("numba")
    assert numba.njit(lambda x: x + 1)(1) == 2
    result = orrery.Model("x = 1 | TMAX = 1 | drun\nDYNAMIC\nd/dt x = -x", engine="compile").run()
    assert result.statistics["native"]
    assert result["x"] == pytest.approx(math.exp(-1), rel=1e-5)
    assert numba.njit(lambda x: x * 3)(2) == 6
