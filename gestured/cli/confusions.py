"""The picture of which gestures are taken for which."""

from collections import Counter
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from gestured.sensors.files import whole_file

_MAX_LABELS = 30


def draw_confusions(confusions: Counter[tuple[str | None, str | None]], title: str, path: Path) -> None:
    """Of a large vocabulary, only the gestures of the commonest mistakes get a row of their own."""
    worst_first = sorted(confusions, key=lambda pair: (pair[0] == pair[1], -confusions[pair]))
    labels = list(dict.fromkeys(label for pair in worst_first for label in pair if label is not None))
    shown = sorted(labels[:_MAX_LABELS])
    names = [*shown, *(["(others)"] if len(labels) > len(shown) else []), "(nothing)"]
    index = {label: at for at, label in enumerate(shown)} | {None: len(names) - 1}
    counts = np.zeros((len(names), len(names)), int)
    for (true, reported), count in confusions.items():
        if true in index or reported in index:
            counts[index.get(true, len(shown)), index.get(reported, len(shown))] += count
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    with matplotlib.rc_context({"text.parse_math": False}):  # a name with two '$' is still a name
        side = 3 + 0.32 * len(names)
        axes = Figure(figsize=(side, side)).subplots()
        axes.imshow(np.where(np.eye(len(names)), shares, -np.sqrt(shares)), cmap="RdBu", vmin=-1.2, vmax=1.2)
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(names)), names)
        axes.set(title=title, xlabel="reported", ylabel="true")
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.7 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", size=8, color=colour)
        with whole_file(path) as file:
            axes.figure.canvas.print_figure(file, format=path.suffix[1:].lower(), dpi=120, bbox_inches="tight")
