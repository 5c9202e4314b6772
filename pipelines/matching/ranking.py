"""Ranking every gesture for a clip that holds one. A gesture's distance is a weighted mean over the views."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from gestured.models.library.gestures import Gesture
from gestured.pipelines.matching.index import Distances
from gestured.sensors.frames import Floats, Times
from gestured.sensors.track import Track


class SearchIndex(Protocol):
    def find(self, track: Track) -> Distances | None:
        """None if there is nothing to compare."""


class RankingView(Hashable, Protocol):
    """One way to compare clips."""

    def weight_for(self, track: Track, vocabulary_size: int) -> float:
        """Beside the other views, for this query."""

    def of(self, track: Track) -> object | None:
        """None if the track shows it nothing."""

    def index(self, gestures: Sequence[Gesture]) -> SearchIndex: ...


class Ranker:
    def __init__(self, views: Sequence[RankingView], gestures: Sequence[Gesture]) -> None:
        self._views, self._gestures = views, gestures
        self._indexes: dict[RankingView, SearchIndex] = {}

    def index(self, view: RankingView) -> SearchIndex:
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
        weights = [view.weight_for(track, len(self._gestures)) for view in searches]
        best = nearest(list(searches.values()), weights, top)
        return [(self._gestures[at].name, distance) for at, distance in best]


def nearest(searches: Sequence[Distances], weights: Sequence[float], top: int | None) -> list[tuple[int, float]]:
    """Pruned, and exact: a gesture is skipped only if its bound exceeds `top` distances that are already known."""
    column = np.array(weights)[:, None] / sum(weights)
    known = np.isfinite([search.bounds for search in searches])
    # Views differ in scale, so one that lacks a gesture gives it its own average.
    averages = [[search.bounds[has].mean() if has.any() else 0] for search, has in zip(searches, known, strict=True)]

    def fused(distances: Sequence[Floats]) -> Times:
        has = np.isfinite(distances)
        return np.where(has.any(axis=0), (np.where(has, distances, averages) * column).sum(axis=0), np.inf)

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
