"""The picture of misses against false events, over a range of sensitivities."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter
from matplotlib.transforms import Bbox

from gestured.evaluation.sensitivities import DEFAULT_SENSITIVITY
from gestured.sensors.files import whole_file

_FALSE_EVENTS = "false events an hour"
_LABEL_OFFSET_PT, _LABEL_STEP_PT = 7, 12  # from its point, and upwards from there until it is clear of the others
_LOG_RANGE = 30  # of the highest rate to the lowest: beyond it, a linear axis crowds the useful points together

Point = Mapping[str, Any]


def draw_trade_off(points: Sequence[Point], title: str, path: Path) -> None:
    """points: `trade_off` of a tally's figures."""
    with matplotlib.rc_context({"text.parse_math": False}):  # a name with two '$' is still a name
        figure = trade_off_figure(points, title)
        with whole_file(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=120, bbox_inches="tight")


def trade_off_figure(points: Sequence[Point], title: str) -> Figure:
    """Without true gestures nothing can be missed, so it shows the false events against the sensitivity."""
    axes = (figure := Figure(figsize=(7, 5))).subplots()
    FigureCanvasAgg(figure)  # which measures the labels
    sensitivities, rates = [p["sensitivity"] for p in points], [p["false_per_hour"] or 0.0 for p in points]
    top = max(*rates, 1)
    if points[0]["missed"] is None:
        places = list(zip(sensitivities, rates, strict=True))
        axes.set(xlabel="sensitivity (the suite has no gestures to miss)", ylabel=_FALSE_EVENTS)
        axes.set_ylim(-0.04 * top, 1.12 * top)
        axes.margins(x=0.08)
    else:
        places = [(rate, point["missed"]) for rate, point in zip(rates, points, strict=True)]
        axes.set(xlabel=_FALSE_EVENTS + ("" if any(rates) else " (there were none)"), ylabel="gestures missed")
        axes.set_ylim(-0.04, 1.08)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _scale_rates(axes, min(filter(None, rates), default=top), top)
    axes.set_title(title)
    axes.grid(alpha=0.3)
    axes.plot(*zip(*places, strict=True), "o-", label="labelled with their sensitivity")
    if DEFAULT_SENSITIVITY in sensitivities:
        x, y = places[sensitivities.index(DEFAULT_SENSITIVITY)]
        name = f"default ({DEFAULT_SENSITIVITY:g})"
        axes.plot(x, y, "o", color="tab:red", fillstyle="none", markersize=13, markeredgewidth=2, label=name)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=2, frameon=False)
    axes.autoscale_view()  # or the labels would be measured where the points do not end up
    _label(axes, places, sensitivities)
    return figure


def _scale_rates(axes: Axes, lowest: float, highest: float) -> None:
    """lowest: the least that is above 0."""
    if highest > _LOG_RANGE * lowest:
        linear = 10.0 ** math.floor(math.log10(lowest))  # below it, so that 0 has a place
        axes.set_xscale("symlog", linthresh=linear)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.set_xlim(-0.15 * linear, 2 * highest)
    else:
        axes.set_xlim(-0.04 * highest, 1.12 * highest)


def _label(axes: Axes, places: Sequence[tuple[float, float]], sensitivities: Sequence[float]) -> None:
    """Points that coincide share a label."""
    names = defaultdict(list)
    for place, run in groupby(zip(places, sensitivities, strict=True), key=lambda pair: pair[0]):
        first, *others = (f"{sensitivity:g}" for _, sensitivity in run)
        names[place].append(f"{first} to {others[-1]}" if others else first)
    taken: list[Bbox] = []
    for place in sorted(names, key=lambda place: place[::-1]):
        height = _LABEL_OFFSET_PT
        label = axes.annotate(", ".join(names[place]), place, (height, height), textcoords="offset points", size=9)
        label.set_annotation_clip(False)  # a clipped label has a fixed extent, so raising it would never end
        while label.get_window_extent().count_overlaps(taken):
            label.xyann = _LABEL_OFFSET_PT, (height := height + _LABEL_STEP_PT)
        taken.append(label.get_window_extent())
