"""Usage: inputs.py FEATURE SIZE. Writes the files that a feature reads into the working folder."""

import sys
from pathlib import Path

import numpy as np
import polars

random = np.random.default_rng(1)


def write_log(file: str, rows: int) -> None:
    columns = {
        "seconds": random.uniform(0.5, 1.5, rows).cumsum().round(3),
        "speed (m/s)": (20 + 5 * np.sin(np.arange(rows) / 50) + random.normal(0, 0.3, rows)).round(4),
        "grade": random.normal(0, 0.02, rows).round(6),
    }
    polars.DataFrame(columns).write_csv(file, float_scientific=False)


def write_map(side: int) -> None:
    heights = random.uniform(-200, 2000, (side, side)).round(1)
    heights[heights < 0] = -9999
    with open("height.asc", "w") as file:
        file.write(f"ncols {side}\nnrows {side}\nxllcorner 0\nyllcorner 0\ncellsize 30\nNODATA_value -9999\n")
        file.flush()
        polars.DataFrame(heights).write_csv(file, separator=" ", include_header=False)


def write_reactions(count: int) -> None:
    """One random network of reactions, as a program and as C. Both take 1,000 steps of Runge and Kutta."""
    terms = [
        f"{feed:.3f} - {decay:.3f}*x{i} + {gain:.3f}*x{a}*x{b}/(1 + x{a}*x{a}) - {loss:.3f}*x{i}*x{c}"
        for i, ((feed, decay, gain, loss), (a, b, c)) in enumerate(
            zip(random.uniform(0.1, 1, (count, 4)), random.integers(count, size=(count, 3)), strict=True)
        )
    ]
    script = "n = 0 | TMAX = 10 | DT = 0.01 | NN = 2 | irule 3\ndrun\nwrite x0\nDYNAMIC\n"
    Path("equations.src").write_text(script + "".join(f"d/dt x{i} = {t}\n" for i, t in enumerate(terms)))
    names = "".join(f"#define x{i} x[{i}]\n" for i in range(count))
    rates = "".join(f"d[{i}] = {term};\n" for i, term in enumerate(terms))
    Path("rates.c").write_text(f"{names}void rates(const double* x, double* d) {{\n{rates}}}\n")


WRITERS = {
    "table": lambda size: write_log("log.csv", size),
    "lookup": lambda _: write_log("route.csv", 1800),
    "grid": write_map,
    "equations": write_reactions,
}
WRITERS[sys.argv[1]](int(sys.argv[2]))
