"""Ranking every gesture for a clip that holds one. A gesture's distance is its mean over the views of both."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from gestured.models.library.gestures import Gesture
from gestured.pipelines.matching.index import Basis, Search
from gestured.sensors.frames import ELBOW, SIDES, WRIST, Floats, Times
from gestured.sensors.track import Track


class Finder(Protocol):
    def find(self, track: Track) -> Search | None:
        """None if there is nothing to compare."""


class RankingView(Hashable, Protocol):
    """One way to compare clips."""

    @property
    def weight(self) -> float:
        """Next to its pipeline's other views."""

    @property
    def basis(self) -> Basis: ...

    def of(self, track: Track) -> object | None:
        """None if the track shows it nothing."""

    def index(self, gestures: Sequence[Gesture]) -> Finder: ...


class Ranker:
    def __init__(self, views: Sequence[RankingView], gestures: Sequence[Gesture]) -> None:
        self._views, self._gestures = views, gestures
        self._indexes: dict[RankingView, Finder] = {}

    def index(self, view: RankingView) -> Finder:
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
        weights = view_weights(track, len(self._gestures))
        best = nearest(list(searches.values()), [view.weight * weights[view.basis] for view in searches], top)
        return [(self._gestures[at].name, distance) for at, distance in best]


def view_weights(track: Track, gestures: int) -> dict[Basis, float]:
    """How much each kind of view counts for this clip. Chosen on recordings of real people.

    Hands count as far as they were seen while raised. By themselves, their fixed features are best for a small
    vocabulary, and the metric that `signs` learns is best for a large one.
    """
    if track.body is None or track.hands is None:
        shapes, signs = 2.5 / (1 + (gestures / 80) ** 2), 0.5
    else:
        raised = (track.body[:, SIDES + WRIST, 1] < track.body[:, SIDES + ELBOW, 1] + 0.1).sum(axis=1)
        seen = np.minimum(np.isfinite(track.hands[:, :, 0, 0]).sum(axis=1), raised).sum() / max(raised.sum(), 1)
        shapes, signs = 1.3 * seen**2 + 1e-3, 3 * seen**2 + 1e-3
    return {
        "body": 2.25,
        "signing arms": 2.0,
        "hand shapes": shapes,
        "signing hands": signs,
        "votes": 2.0,
        "words": 0.5,
    }


def nearest(searches: Sequence[Search], weights: Sequence[float], top: int | None) -> list[tuple[int, float]]:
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
