"""Python exits cleanly whatever a daemon thread is doing with a model."""

import subprocess
import sys

import pytest

SCRIPT = """
import ctypes, sys, threading, time

# The process lingers after Python and the extension have shut down, so that the thread can come to harm.
libc = ctypes.CDLL(None)
libc["__cxa_atexit"](libc.usleep, ctypes.c_void_p(200_000), None)

import orrery

DECAY = "k = 1 | x = 1 | irule 3 | DT = 0.01 | TMAX = 1 | NN = 2 | drun\\nDYNAMIC\\nd/dt x = -k*x\\n"
WIDE = DECAY + "".join(f"d/dt y{i} = sin({i}*x)" + f" + tanh(y{i})" * (i % 7) + "\\n" for i in range(300))
begun = threading.Event()

def ask(prompt):
    begun.set()
    time.sleep(0.001)
    return "1"

def running():
    orrery.Model("input a | " + DECAY, ask=ask).run(TMAX=1e9)

def on_all_cores():
    orrery.Model("input a\\nREPLICATE 5000\\nw = ran()\\nend\\n" + DECAY, ask=ask).run(TMAX=1e9)

def in_a_callback():
    orrery.Model("repeat\\ninput a\\nuntil a < 0", ask=ask).run()

def stepping():
    model = orrery.Model(DECAY, histories=False, figures=False)
    while model.step(100):
        begun.set()

def failing():
    model = orrery.Model(DECAY)
    while True:
        try:
            model.step(-1)
        except orrery.Error:
            begun.set()

def compiling():
    while True:
        orrery.Model("input a | " + WIDE, engine="compile", ask=ask).run()

def compiling_in_the_background():
    while True:
        orrery.Model("input a | " + WIDE, ask=ask).run(TMAX=20)

threading.Thread(target=globals()[sys.argv[1]], daemon=True).start()
assert begun.wait(60)
time.sleep(0.05)
print("done")
"""


@pytest.mark.parametrize(
    "activity",
    [
        "running",
        "on_all_cores",
        "in_a_callback",
        "stepping",
        "failing",
        "compiling",
        "compiling_in_the_background",
    ],
)
def test_a_daemon_thread_does_not_spoil_the_exit(activity: str) -> None:
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT, activity], capture_output=True, text=True, timeout=120
    )
    assert (process.returncode, process.stdout, process.stderr) == (0, "done\n", "")
