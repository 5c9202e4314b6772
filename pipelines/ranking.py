"""Ranking every gesture for a clip that holds one. A gesture's distance is its mean over the views of both."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from gestured.models.gestures import Gesture
from gestured.pipelines.index import Search
from gestured.sensors.frames import Floats, Times
from gestured.sensors.track import Track


class Finder(Protocol):
    def find(self, track: Track) -> Search | None:
        """None if there is nothing to compare."""


class Viewpoint(Hashable, Protocol):
    """One way to compare clips."""

    @property
    def weight(self) -> float: ...

    def of(self, track: Track) -> object | None:
        """None if the track shows it nothing."""

    def index(self, gestures: Sequence[Gesture]) -> Finder: ...


class Ranker:
    def __init__(self, views: Sequence[Viewpoint], gestures: Sequence[Gesture]) -> None:
        self._views, self._gestures = views, gestures
        self._indexes: dict[Viewpoint, Finder] = {}

    def index(self, view: Viewpoint) -> Finder:
        if view not in self._indexes:
            self._indexes[view] = view.index(self._gestures)
        return self._indexes[view]

    def rank(self, track: Track, top: int | None) -> list[tuple[str, float]]:
        """The `top` nearest gestures with their distances, or all. Infinite for one that shares no view with it."""
        searches = {
            view: search
            for view in self._views
            if view.of(track) is not None and (search := self.index(view).find(track))
        }
        if not searches:
            return []
        best = nearest(list(searches.values()), [view.weight for view in searches], top)
        return [(self._gestures[at].name, distance) for at, distance in best]


def nearest(searches: Sequence[Search], weights: Sequence[float], top: int | None) -> list[tuple[int, float]]:
    """Pruned, and exact: a gesture is skipped only if its bound exceeds `top` distances that are already known."""
    column = np.array(weights)[:, None]

    def fused(distances: Sequence[Floats]) -> Times:
        total = (np.isfinite(distances) * column).sum(axis=0)
        sums = np.nansum(distances * column, axis=0)
        return np.asarray(np.divide(sums, total, np.full(len(total), np.inf), where=total > 0))

    bounds = fused([search.bounds for search in searches])
    order = np.argsort(bounds, kind="stable")
    top = len(order) if top is None else min(top, len(order))
    distances, done, needed = np.full(len(order), np.inf), 0, top
    while done < needed:
        batch = order[done : min(needed, 2 * max(top, done))]
        distances[batch] = fused([search.distances(batch) for search in searches])
        done += len(batch)
        needed = int(np.searchsorted(bounds[order], np.partition(distances, top - 1)[top - 1], "right"))
    best = np.argsort(distances, kind="stable")[:top]
    return list(zip(best.tolist(), distances[best].tolist(), strict=True))
