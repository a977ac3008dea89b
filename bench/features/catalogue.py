"""The features that are timed."""

from dataclasses import dataclass


@dataclass
class Feature:
    name: str
    title: str  # Says what n counts
    peer: str  # What the peer is written in
    source: str  # A file of peers/, and for Python a function in it
    small: int
    large: int
    program: str = ""  # In programs/, if it is not named like the feature
    task: str = "run"  # What the drivers do; see driver.cpp
    output: str = ""  # The file that both sides write
    growth: tuple[int, int] | None = None  # Sizes whose work differs tenfold, if not large and ten times that
    agreement: float = 1e-5
    reads: bool = False  # Whether inputs.py has files for it


K, M = 1000, 1000_000
NUMBA, CPP = "Numba", "C++"
# fmt: off
FEATURES = [
    Feature("loops", "Script loops: a sieve up to n", NUMBA, "compiled:loops", K, 3 * M),
    Feature("reruns", "n short runs from the script", NUMBA, "compiled:reruns", 100, 300 * K),
    Feature("riccati", "Script matrices: n updates, 4 by 4", "Eigen", "riccati.cpp", 100, 300 * K),
    Feature("algebra", "Script matrices: product and inverse, n by n", "NumPy", "libraries:algebra", 40, 2000,
            growth=(928, 2000)),
    Feature("fft", "20 FFTs of n points", "SciPy", "libraries:fft", K, 500 * K),
    Feature("state-space", "Segment matrices: n steps, 4 by 4", CPP, "state_space.cpp", K, 5 * M),
    Feature("network", "Segment matrices: 100 steps, n by n", "NumPy", "libraries:network", 50, 2000,
            growth=(632, 2000)),
    Feature("clearn", "`CLEARN`, n patterns", NUMBA, "compiled:clearn", K, M),
    Feature("table", "`TABLE` of n rows", "Polars", "libraries:table", K, M, reads=True),
    Feature("lookup", "`interp` in a model, n steps", NUMBA, "compiled:lookup", K, 2 * M, reads=True),
    Feature("grid", "`GRID` in and out, n by n", CPP, "grid.cpp", 30, K, output="out.asc", growth=(K, 3162),
            reads=True),
    Feature("events", "Events: a thermostat for n hours", CPP, "thermostat.cpp", 100, 50 * K),
    Feature("events-ensemble", "Events: n bouncing balls", CPP, "balls.cpp", 100, 50 * K),
    Feature("stiff", "Stiff: the Oregonator for n seconds", CPP, "oregonator.cpp", 300, 200 * K,
            agreement=2e-3),
    Feature("stiff-ensemble", "Stiff: n Robertson systems", CPP, "robertson.cpp", 100, 20 * K),
    Feature("stiff-grid", "Stiff: a plate of n by n cells", "CVODE", "plate.cpp", 20, 200, growth=(63, 200),
            agreement=1e-3),
    Feature("delays", "`delayed`, n steps", NUMBA, "compiled:delays", K, 5 * M),
    Feature("sampled", "Sampled control, n samples", NUMBA, "compiled:sampled", K, M),
    Feature("blocks", "Library blocks, n frames", "equations", "blocks.src", K, 10 * M),
    Feature("statistics", "Statistics over n replicas", "NumPy", "libraries:statistics", K, 200 * K),
    Feature("minimize", "`minimize`, n steps a trial", "SciPy, Numba", "compiled:minimize", 200, 100 * K),
    Feature("equations", "n scalar equations, from text", "TinyCC", "libraries:equations", 50, 5 * K, reads=True),
    Feature("record", "Recording n samples", NUMBA, "compiled:record", K, 3 * M, "trace", "record"),
    Feature("csv", "CSV of n samples", "Numba, Polars", "compiled:csv", K, M, "trace", "csv", "out.csv"),
    Feature("svg", "SVG of n samples", "Matplotlib", "libraries:svg", K, 50 * K, "trace", "plot", "out.svg"),
    Feature("png", "PNG of n samples", "Matplotlib", "libraries:png", K, 50 * K, "trace", "plot", "out.png"),
    Feature("report", "Report of n samples", "Matplotlib", "libraries:svg", K, 50 * K, "trace", "report",
            "out.html"),
    Feature("stepping", "n steps from a host's loop", NUMBA, "compiled:stepping", K, 200 * K, "spring", "step"),
    Feature("calls", "n short runs from a host's loop", NUMBA, "compiled:calls", 100, 50 * K, "spring", "call"),
]
# fmt: on
