"""The enrolled examples as one view sees them, ready to be searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gestured.models.library.gestures import Gesture
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.dtw import in_lanes, sketch_totals, sketched, warp_totals
from gestured.pipelines.matching.metric import Learning, Metric
from gestured.pipelines.matching.parameters import INDEX as PARAMS
from gestured.sensors.frames import Floats, Indices
from gestured.sensors.kernel import kernel
from gestured.sensors.track import Track

ROUNDING = 1e-4  # float32 sums in another order must not lift a bound above its distance


class Alignment(NamedTuple):
    """How many frames DTW may stray from the diagonal, and what each step off it costs."""

    window: int = 0
    penalty: float = 0.0


@dataclass(frozen=True)
class View:
    """One way to describe and compare clips.

    describe: a track, mirrored or not, as (frames, values), or None if it shows nothing to this view.
    weight: beside the other views. `relevance` multiplies it, for a query and the size of the vocabulary.
    tune: given all examples' descriptions, returns a function that is applied to every description.
    learning: needs sequences of one length. With None they are matched as the papers do it, by plain DTW.
    neighbours: a gesture is as far as this many of its nearest examples are on average. With None, a small library
        weighs all its examples against each other.
    either_hand: every example is also stored mirrored, whatever its gesture's setting.
    is_left_handed: the same at half the memory: such examples are stored mirrored, and a query is tried both ways.
    """

    describe: Callable[[Track, bool], Floats | None]
    weight: float
    alignment: Alignment = Alignment()
    learning: Learning | None = None
    city_block: bool = False
    neighbours: int | None = None
    either_hand: bool = False
    is_left_handed: Callable[[Track], bool] | None = None
    relevance: Callable[[Track, int], float] | None = None
    tune: Callable[[Sequence[Floats]], Callable[[Floats], Floats]] | None = None

    def of(self, track: Track, mirrored: bool = False) -> Floats | None:
        return cached(track, (self.describe, mirrored), partial(self.describe, track, mirrored))

    def weight_for(self, track: Track, vocabulary_size: int) -> float:
        return self.weight * self.relevance(track, vocabulary_size) if self.relevance else self.weight

    def index(self, gestures: Sequence[Gesture]) -> Index:
        return Index(self, gestures)


@dataclass(frozen=True)
class Distances:
    """One query. `bounds` never exceed what `distances` gives, and are NaN for gestures that the view lacks."""

    bounds: Floats
    distances: Callable[[Indices], Floats]


class Index:
    """Gesture g has the examples starts[g] to starts[g+1], and example k is frames[bounds[k]:bounds[k+1]]."""

    def __init__(self, view: View, gestures: Sequence[Gesture]) -> None:
        self._view = view
        sequences, pairs, self._starts = _described(view, gestures)
        self._tuned = view.tune(sequences) if view.tune and sequences else lambda sequence: sequence
        sequences = list(map(self._tuned, sequences))
        self.size = len(sequences)
        self._bounds = np.cumsum([0, *map(len, sequences)])
        self._shares = np.array([1] * view.neighbours if view.neighbours else PARAMS.nearest_shares, np.float32)
        self._metric: Metric | None = None
        self._scorer: Callable[[list[Floats]], Distances] = self._by_nearest
        if not sequences:
            return
        self.frames: Floats = np.concatenate(sequences)
        if view.learning is None:
            return
        stacked = self.frames.reshape(self.size, len(sequences[0]), -1)
        self._metric = Metric(stacked, pairs, view.alignment.window, view.learning)
        stacked = self._metric(stacked)
        self.frames = stacked.reshape(len(self.frames), -1)
        if stacked.shape[1] == 1:
            self._scorer = partial(self._by_centres, self._centres())
        elif view.neighbours is None and self.size <= PARAMS.max_ridge_examples:
            self._scorer = partial(self._by_ridge, self._ridge_coefficients())
        elif not view.city_block:
            self._scorer = partial(self._by_nearest_with_bounds, in_lanes(sketched(stacked)))

    def queries(self, track: Track) -> list[Floats]:
        """Empty if there is nothing to compare."""
        ways = (False, True) if self._view.is_left_handed else (False,)
        sequences = [sequence for way in ways if self.size and (sequence := self._view.of(track, way)) is not None]
        tuned = list(map(self._tuned, sequences))
        return list(map(self._metric, tuned)) if self._metric else tuned

    def find(self, track: Track) -> Distances | None:
        return self.search(queries) if (queries := self.queries(track)) else None

    def search(self, queries: list[Floats]) -> Distances:
        return self._scorer(queries)

    def _by_nearest(self, queries: list[Floats]) -> Distances:
        return _exact(nearest_means(self.example_distances(queries, np.arange(self.size)), self._starts, self._shares))

    def _by_nearest_with_bounds(self, blocks: Floats, queries: list[Floats]) -> Distances:
        def exactly(gestures: Indices) -> Floats:
            counts = self._starts[gestures + 1] - self._starts[gestures]
            starts = np.append(0, np.cumsum(counts))
            examples = np.arange(starts[-1]) + np.repeat(self._starts[gestures] - starts[:-1], counts)
            return nearest_means(self.example_distances(queries, examples), starts, self._shares)

        totals = sketch_totals(sketched(np.stack(queries)), blocks, *self._view.alignment)
        lowest = totals * np.float32((1 - ROUNDING) / (2 * len(queries[0])))
        return Distances(nearest_means(lowest, self._starts, self._shares), exactly)

    def _by_ridge(self, coefficients: Floats, queries: list[Floats]) -> Distances:
        scores = np.exp(-self.example_distances(queries, np.arange(self.size))) @ coefficients
        return _exact(np.where(np.diff(self._starts) > 0, np.maximum(1 - scores, 0), np.nan))

    def _by_centres(self, centres: Floats, queries: list[Floats]) -> Distances:
        """For single frames of about unit length, mostly by the angle to the mean of a gesture's examples."""
        angles = (np.max([rows @ query[0] for query in queries], axis=0) for rows in (centres, self.frames))
        to_centres, to_examples = (np.sqrt(np.maximum(2 - 2 * cosines, 0)) for cosines in angles)
        nearest = nearest_means(to_examples, self._starts, self._shares)
        return _exact(PARAMS.centre_share * to_centres + (1 - PARAMS.centre_share) * nearest)

    def example_distances(self, queries: list[Floats], examples: Indices) -> Floats:
        view = self._view
        settings = view.alignment.window, 2.0 if view.learning else 1.0, view.alignment.penalty, view.city_block
        totals = [warp_totals(query, self.frames, self._bounds, examples, *settings) for query in queries]
        return np.asarray(reduce(np.minimum, totals) / (2 * len(queries[0])))

    def _centres(self) -> Floats:
        sums = np.array([self.frames[start:end].sum(axis=0) for start, end in pairwise(self._starts)])
        return np.asarray(sums / (np.linalg.norm(sums, axis=1, keepdims=True) + np.float32(1e-9)))

    def _ridge_coefficients(self) -> Floats:
        """Kernel ridge regression: weighs the examples so that each scores 1 for its gesture and 0 for the others."""
        distances = np.zeros((self.size, self.size), np.float32)
        for example, (start, end) in enumerate(pairwise(self._bounds)):
            distances[example, :example] = self.example_distances([self.frames[start:end]], np.arange(example))
        eigenvalues, axes = np.linalg.eigh(np.exp(-distances - distances.T))
        counts = np.diff(self._starts)
        targets = np.repeat(np.eye(len(counts), dtype=np.float32), counts, axis=0)
        # DTW is no true metric, so some eigenvalues come out below 0.
        return np.asarray(axes / (np.maximum(eigenvalues, 0) + PARAMS.ridge) @ (axes.T @ targets), np.float32)


def _exact(distances: Floats) -> Distances:
    return Distances(distances, distances.__getitem__)


def _described(view: View, gestures: Sequence[Gesture]) -> tuple[list[Floats], list[tuple[int, int]], Indices]:
    """The examples, pairs of them that should be alike, and where each gesture's examples start."""
    sequences: list[Floats] = []
    pairs, starts = [], [0]
    for gesture in gestures:
        doubled = (view.either_hand or gesture.settings.either_hand) and not view.is_left_handed
        for flip in (False, True) if doubled else (False,):
            first = len(sequences)
            for track in (example.track for example in gesture.examples):
                if (
                    sequence := view.of(track, view.is_left_handed(track) if view.is_left_handed else flip)
                ) is not None:
                    sequences.append(sequence)
            # Far apart in the order of enrolment, so probably by different people.
            count = len(sequences) - first
            pairs += [(first + at, first + (at + count // 2) % count) for at in range(count) if count > 1]
        starts.append(len(sequences))
    return sequences, pairs, np.array(starts)


@kernel("f4[::1](f4[::1], i8[::1], f4[::1])")
def nearest_means(distances: Floats, starts: Indices, shares: Floats) -> Floats:
    """For each group distances[starts[g]:starts[g+1]], the weighted mean of its smallest. NaN if it is empty.

    It never falls when a distance rises, so lower bounds of the distances give a lower bound of it.
    """
    means = np.empty(len(starts) - 1, np.float32)
    smallest = np.empty(len(shares), np.float32)
    for group in range(len(means)):
        smallest[:] = np.inf
        for distance in distances[starts[group] : starts[group + 1]]:
            for at in range(len(smallest)):
                smallest[at], distance = min(smallest[at], distance), max(smallest[at], distance)
        total = weight = np.float32(0)
        for at in range(min(len(shares), starts[group + 1] - starts[group])):
            total, weight = total + shares[at] * smallest[at], weight + shares[at]
        means[group] = total / weight
    return means
