import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import orrery

PROGRAM = """
TABLE 'cases.csv'
gaps = sum(missing(cases))
t = date[1] | TMAX = max(date) - t
drun
DYNAMIC
d/dt total = interp(t, date, cases)
dispt total
"""
DATES = pd.date_range("2024-02-28", periods=3)
FRAME = pd.DataFrame({"date": DATES, "cases": [4, None, 8]})


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME.set_index("date"),
        FRAME.assign(date=DATES.tz_localize("UTC").tz_convert("Asia/Tokyo")),
        FRAME.assign(date=DATES.to_period("D")),
        pd.Series([4, pd.NA, 8], DATES, name="cases"),
        {"other": pd.Series(0, DATES), "cases": pd.Series([8, 4], DATES[::-2])},
        {"date": list(DATES.date), "cases": np.ma.masked_less([4, -1, 8], 0)},
    ],
)
def test_a_frame_stands_in_for_a_file(table: pd.DataFrame) -> None:
    result = orrery.run(PROGRAM, tables={"cases.csv": table})
    assert list(result["date"]) == [19781, 19782, 19783]
    assert (result["gaps"], result["total"]) == (1, pytest.approx(12))


def test_a_frame_reads_as_its_file_does(tmp_path: Path) -> None:
    frame = FRAME.assign(date=DATES + pd.Timedelta("7h 1min 2.5s"))
    frame.to_csv(tmp_path / "cases.csv", index=False)
    (tmp_path / "p.src").write_text(PROGRAM)
    with pytest.warns(orrery.ModelWarning, match="1 cell is missing"):
        read = orrery.run(tmp_path / "p.src")
    given = orrery.run(PROGRAM, tables={"cases.csv": frame})
    assert (list(read["date"]), read["total"]) == (list(given["date"]), given["total"])


def test_a_model_takes_another_frame() -> None:
    model = orrery.Model(PROGRAM, tables={"cases.csv": FRAME})
    for cases, total in (([4, None, 8], 12), ([None, 2, 4], 5), ([1, 1, 1], 2), ([4, None, 8], 12)):
        model.set_table("cases.csv", FRAME.assign(cases=cases))
        assert model.run()["total"] == pytest.approx(total)
    assert model.run(t=datetime.date(2024, 2, 29))["total"] == pytest.approx(7)


def test_a_matrix_loses_its_index() -> None:
    frame = pd.DataFrame([[1, 2, 3], [4, 5, 6]], pd.Index([0, 20], name="age"))
    assert orrery.run("TABLE C = 'c.csv'\n", tables={"c.csv": frame})["C"].tolist() == [[1, 2, 3], [4, 5, 6]]


def test_faulty_tables_are_named() -> None:
    with pytest.raises(orrery.Error, match="no TABLE that reads"):
        orrery.run(PROGRAM, tables={"case.csv": FRAME})
    with pytest.raises(TypeError, match="'cases' has numbers among text"):
        orrery.run(PROGRAM, tables={"cases.csv": FRAME.assign(cases=[4, "x", 8])})
    with pytest.raises(orrery.Error, match="has 1 values"):
        orrery.run(PROGRAM, tables={"cases.csv": {"date": [1, 2], "cases": [1]}})
    with pytest.warns(orrery.ModelWarning, match="'place' holds neither"):
        orrery.run(PROGRAM, tables={"cases.csv": FRAME.assign(place=["a", None, "c"])})


def test_matplotlib_shows_dates() -> None:
    from matplotlib.figure import Figure

    sheet = Figure()
    axes = orrery.run(PROGRAM, tables={"cases.csv": FRAME}).figures[0].plot(sheet.add_subplot())
    sheet.draw_without_rendering()
    assert "Feb-29" in [label.get_text() for label in axes.get_xticklabels()]
