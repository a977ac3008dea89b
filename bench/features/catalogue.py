"""The features that are timed."""

from dataclasses import dataclass


@dataclass
class Feature:
    name: str
    title: str  # Says what n counts
    small: int
    large: int
    peer: str = "Numba"  # What it is written in
    source: str = ""  # A file of peers/, or MODULE:FUNCTION. By default, a function named like the feature
    program: str = ""  # In programs/, if it is not named like the feature
    task: str = "run"  # What the drivers do; see driver.cpp
    output: str = ""  # The file that both sides write
    growth: tuple[int, int] | None = None  # Sizes whose work differs tenfold, if not large and ten times that
    agreement: float = 1e-5
    reads: bool = False  # Whether inputs.py has files for it

    def __post_init__(self) -> None:
        module = "compiled" if self.peer.startswith("Numba") else "libraries"
        self.source = self.source or f"{module}:{self.name}"
        self.program = f"{self.program or self.name}.src"


K, M = 1000, 1000_000
# fmt: off
FEATURES = [
    Feature("loops", "Script loops: a sieve up to n", K, 3 * M),
    Feature("reruns", "n short runs from the script", 100, 300 * K),
    Feature("riccati", "Script matrices: n updates, 4 by 4", 100, 300 * K, "Eigen", "riccati.cpp"),
    Feature("algebra", "Script matrices: product and inverse, n by n", 40, 2000, "NumPy", growth=(928, 2000)),
    Feature("fft", "20 FFTs of n points", K, 500 * K, "SciPy"),
    Feature("state-space", "Segment matrices: n steps, 4 by 4", K, 5 * M, "C++", "state_space.cpp"),
    Feature("network", "Segment matrices: 100 steps, n by n", 50, 2000, "NumPy", growth=(632, 2000)),
    Feature("clearn", "`CLEARN`, n patterns", K, M),
    Feature("table", "`TABLE` of n rows", K, M, "Polars", reads=True),
    Feature("lookup", "`interp` in a model, n steps", K, 2 * M, reads=True),
    Feature("grid", "`GRID` in and out, n by n", 30, K, "C++", "grid.cpp", output="out.asc", growth=(K, 3162),
            reads=True),
    Feature("events", "Events: a thermostat for n hours", 100, 50 * K, "C++", "thermostat.cpp"),
    Feature("events-ensemble", "Events: n bouncing balls", 100, 50 * K, "C++", "balls.cpp"),
    Feature("stiff", "Stiff: the Oregonator for n seconds", 300, 200 * K, "C++", "oregonator.cpp",
            agreement=2e-3),
    Feature("stiff-ensemble", "Stiff: n Robertson systems", 100, 20 * K, "C++", "robertson.cpp"),
    Feature("stiff-grid", "Stiff: a plate of n by n cells", 20, 200, "CVODE", "plate.cpp", growth=(63, 200),
            agreement=1e-3),
    Feature("reaction", "Two fields of n by n cells", 32, 256, growth=(81, 256)),
    Feature("neurons", "n Hodgkin-Huxley cells", 40, 4 * K, "JAX", "arrays:neurons"),
    Feature("orbits", "Gravity between n stars", 20, 500, source="fields:orbits", growth=(158, 500)),
    Feature("traffic", "n cars on a ring road", 50, 5 * K, source="fields:traffic"),
    Feature("swing", "n generators on one bus", 50, 5 * K, source="fields:swing"),
    Feature("river", "A dam break in n cells", 100, 20 * K, source="fields:river"),
    Feature("options", "An Asian option, n paths", 20 * K, 200 * K, source="fields:options", agreement=2e-2),
    Feature("weather", "n forecasts of 40 states", 20, 20 * K, source="fields:weather"),
    Feature("dosing", "n patients, dosed on a clock", 100, 10 * K, "C++", "dosing.cpp"),
    Feature("column", "Stiff: n columns of 60 trays", 10, K, "CVODE", "column.cpp"),
    Feature("delays", "`delayed`, n steps", K, 5 * M),
    Feature("sampled", "Sampled control, n samples", K, M),
    Feature("blocks", "Library blocks, n frames", K, 10 * M, "plain equations", "blocks.src"),
    Feature("statistics", "Statistics over n replicas", K, 200 * K, "NumPy"),
    Feature("minimize", "`minimize`, n steps a trial", 200, 100 * K, "Numba, SciPy"),
    Feature("equations", "n scalar equations, from text", 50, 5 * K, "TinyCC", reads=True),
    Feature("record", "Recording n samples", K, 3 * M, program="trace", task="record"),
    Feature("csv", "CSV of n samples", K, M, "Numba, Polars", program="trace", task="csv", output="out.csv"),
    Feature("svg", "SVG of n samples", K, 50 * K, "Matplotlib", program="trace", task="plot",
            output="out.svg"),
    Feature("png", "PNG of n samples", K, 50 * K, "Matplotlib", program="trace", task="plot",
            output="out.png"),
    Feature("report", "Report of n samples", K, 50 * K, "Matplotlib", "libraries:svg", program="trace",
            task="report", output="out.html"),
    Feature("stepping", "n steps from a host's loop", K, 200 * K, program="spring", task="step"),
    Feature("calls", "n short runs from a host's loop", 100, 50 * K, program="spring", task="call"),
]
# fmt: on
