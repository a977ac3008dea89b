"""Draws a figure's description, whose form src/plot/web/plot.js gives, with Matplotlib."""

import datetime
import io
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import MaxNLocator

Description = dict[str, Any]

_WIDTH, _HEIGHT = 6.4, 4.0  # Inches
_POINTS_PER_PIXEL = 0.75


def draw_all(descriptions: Sequence[Description]) -> Figure:
    from matplotlib import pyplot

    columns = math.isqrt(len(descriptions))
    rows = math.ceil(len(descriptions) / columns)
    sheet = pyplot.figure(figsize=(_WIDTH * columns, _HEIGHT * rows), layout="constrained")
    cells = sheet.add_gridspec(rows, columns)
    for place, description in enumerate(descriptions):
        _draw_stacked(description, sheet, cells[place])
    return sheet


def to_png(description: Description) -> bytes:
    sheet = Figure(figsize=(_WIDTH, _HEIGHT), layout="constrained")
    _draw_stacked(description, sheet, sheet.add_gridspec(1, 1)[0])
    picture = io.BytesIO()
    sheet.savefig(picture, format="png", dpi=200)
    return picture.getvalue()


def draw(description: Description, axes: Axes) -> None:
    """Draws on one pair of axes, which stacked panels then share."""
    panels = [description["y"], *description["lowerPanels"]]
    ends = [end for panel in panels for end in panel["range"]]
    label = ", ".join(panel["label"] for panel in panels)
    _draw_panel(description | {"y": panels[0] | {"label": label, "range": [min(ends), max(ends)]}}, axes)


def _draw_stacked(description: Description, sheet: Figure, cell: SubplotSpec) -> None:
    panels = [description["y"], *description["lowerPanels"]]
    rows = cell.subgridspec(len(panels), 1)
    top = None
    for number, scale in enumerate(panels):
        axes = sheet.add_subplot(rows[number], sharex=top)
        top = top or axes
        layers = [layer for layer in description["layers"] if layer["panel"] == number]
        title = description["title"] if number == 0 else ""
        _draw_panel(description | {"y": scale, "layers": layers, "title": title}, axes)
        if scale is not panels[-1]:
            axes.set_xlabel("")
            axes.tick_params(labelbottom=False)


def _draw_panel(description: Description, axes: Axes) -> None:
    if description["image"]:
        _draw_image(description["image"], description["y"]["reversed"], axes)
    else:
        axes.grid(alpha=0.3)
    legend = {}
    for layer in description["layers"]:
        marks = _draw_layer(layer, axes)
        if marks and layer["label"]:
            # Matplotlib leaves out an entry that starts with an underscore.
            legend[marks[-1]] = re.sub("^_", "\N{ZERO WIDTH SPACE}_", _literal(layer["label"]))
    if legend and description["legend"]:
        axes.legend(legend.keys(), legend.values(), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        scale = description[name]
        axes.set(**{f"{name}scale": "log" if scale["logarithmic"] else "linear"})
        axes.set(**{f"{name}lim": scale["range"][:: -1 if scale["reversed"] else 1]})
        axis.set_label_text(_literal(scale["label"]))
        if scale["whole"]:
            axis.set_major_locator(MaxNLocator("auto", integer=True))
        if scale["dates"]:
            _label_dates(axis)
    axes.set_title(_literal(description["title"]))
    if description["aspect"]:
        axes.set_box_aspect(1 / description["aspect"])


def _label_dates(axis: Axis) -> None:
    calendar: Any = dates  # The module has no types
    # Matplotlib counts days from 1970 too, unless the user has moved its epoch.
    if calendar.get_epoch().startswith("1970-01-01T00:00"):
        axis.axis_date("UTC")
        locator = calendar.AutoDateLocator(tz=datetime.timezone.utc)
        axis.set_major_locator(locator)
        axis.set_major_formatter(calendar.ConciseDateFormatter(locator, tz=datetime.timezone.utc))


def _draw_layer(layer: Description, axes: Axes) -> list[Any]:
    style = {"color": layer["colour"], "alpha": layer["opacity"]}
    marks: list[Any] = [
        axes.fill_between(area["x"], area["low"], area["high"], linewidth=0, **style)
        for area in layer["areas"]
    ]
    if dots := layer["dots"]["x"]:
        size = 2 * layer["dotRadius"] * _POINTS_PER_PIXEL
        marks += axes.plot(dots, layer["dots"]["y"], "o", markersize=size, markeredgewidth=0, **style)
    for line in layer["lines"]:
        marks += axes.plot(line["x"], line["y"], linewidth=layer["lineWidth"] * _POINTS_PER_PIXEL, **style)
    return marks


def _draw_image(image: Description, y_reversed: bool, axes: Axes) -> None:
    scale = image["colours"]
    picture = axes.imshow(
        np.array(image["values"], dtype=float).reshape(image["rows"], image["columns"]),
        cmap=LinearSegmentedColormap.from_list("orrery", image["stops"]),
        norm=(LogNorm if scale["logarithmic"] else Normalize)(*scale["range"]),
        extent=(image["x"][0], image["x"][1], image["y"][0], image["y"][1]),
        origin="lower" if y_reversed else "upper",
        aspect="auto",
        interpolation="nearest",
    )
    axes.figure.colorbar(picture, ax=axes, label=_literal(scale["label"]))


def _literal(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as mathematics."""
    return text.replace("$", r"\$")
