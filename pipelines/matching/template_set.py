"""Many templates in one array, so that a tick is compared with all of them at once."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Protocol

import numpy as np

from gestured.pipelines.candidates import Label, Side
from gestured.pipelines.protocol import Scores
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Floats, Indices


class Entry(Protocol):
    """One way to make a gesture. `label` and `group` are its target's."""

    @property
    def label(self) -> Label: ...

    @property
    def group(self) -> str | None: ...

    @property
    def side(self) -> Side | None: ...


class TemplateSet:
    """The entries of one label are together, and so are those of one group.

    Label n has the entries label_bounds[n] to label_bounds[n + 1], and likewise each group.
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.labels, self.label_bounds = _runs(entry.label for entry in entries)
        self.groups, self.group_bounds = _runs(entry.group for entry in entries)

    def label_scores(self, entry_scores: Floats) -> Floats:
        """Each label's lowest."""
        return np.minimum.reduceat(entry_scores, self.label_bounds[:-1]) if self.entries else entry_scores

    def by_label(self, entry_scores: Floats) -> Scores:
        return dict(zip(self.labels, self.label_scores(entry_scores).tolist(), strict=True))


def lowest_scores(several: Iterable[Scores]) -> Scores:
    lowest: Scores = {}
    for scores in several:
        lowest |= scores | {label: lowest[label] for label in lowest.keys() & scores if lowest[label] < scores[label]}
    return lowest


def _runs[Value](values: Iterable[Value]) -> tuple[list[Value], Indices]:
    """The value of each run of equal ones, and where the runs start and end."""
    firsts, bounds = [], [0]
    for value, run in groupby(values):
        yield_to_frames()
        firsts.append(value)
        bounds.append(bounds[-1] + len(list(run)))
    return firsts, np.array(bounds)
