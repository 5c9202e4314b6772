"""How `alstf` and `voting` each describe a window of crops, and how they rank a clip by such windows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.dtw import best_likenesses
from gestured.pipelines.matching.index import ROUNDING, Distances, nearest_means
from gestured.pipelines.quantiles import quantile
from gestured.pipelines.rgbd.parameters import VOTES as PARAMS
from gestured.pipelines.rgbd.quantization import QuantizedKeypoints, quantized_keypoints
from gestured.pipelines.rgbd.votes import Bag, VoteTable, Window, pooled
from gestured.sensors.frames import Flags, Floats, Indices, Times
from gestured.sensors.track import Track

_CODES_A_KIND = 1024


@dataclass(frozen=True)
class DepthMethod:
    """voting: by the forests, with all examples of a gesture in one model. Otherwise by words, example by example.

    with_forests: whether the crops were coded for `voting`, by whichever pipeline.
    phases: how many windows a clip is compared in, in order. With 1 and no `place` it is a plain bag of words.
    """

    voting: bool
    with_forests: bool
    phases: int = PARAMS.phases
    place: bool = True

    def weight_for(self, track: Track, vocabulary_size: int) -> float:
        return PARAMS.voting_weight if self.voting else PARAMS.alstf_weight

    def parts(self, keypoints: QuantizedKeypoints) -> list[Bag]:
        """One for each type of feature, as they are."""
        parts = []
        for kind, coded in enumerate((keypoints.mfsk, keypoints.sfrf) if self.voting else (keypoints.words,)):
            count = coded.codes.shape[1]
            marks = np.full((coded.codes.size, 3), count**-0.5, np.float32)
            marks[:, :2] = coded.places.repeat(count, axis=0) * (self.place / PARAMS.reach_pixels)
            parts.append(Bag(coded.codes.ravel() + kind * _CODES_A_KIND, marks))
        return parts

    @property
    def rest(self) -> list[Bag]:
        """The parts that every window has besides those of its crops."""
        marks = np.array([[0, 0, PARAMS.rest_weight]], np.float32)
        return [Bag(np.array([(kind + 1) * _CODES_A_KIND - 1]), marks) for kind in range(1 + self.voting)]

    def movement(self, track: Track) -> tuple[float, float] | None:
        if track.crops is None:
            return None
        crops = quantized_keypoints(track, False, self.with_forests)
        return moving_span(track.crops.t, np.array([len(keypoints.words.places) for keypoints in crops], np.int64))

    def _window(self, run: Sequence[list[Bag]]) -> Window:
        """Of a run of crops, in which each type of feature gets an equal weight."""
        kinds = list(zip(self.rest, *run, strict=True))
        factors = [(Bag.joined(parts).own_votes() * len(kinds)) ** -0.5 for parts in kinds]
        return [pair for parts in (self.rest, *run) for pair in zip(parts, factors, strict=True)]

    def example_groups(self, gesture: Gesture) -> Iterator[tuple[list[Example], bool]]:
        """The examples that make up each of a gesture's templates, and whether they are mirrored."""
        examples = [example for example in gesture.examples if self.movement(example.track)]
        for mirrored in (False, True) if gesture.settings.either_hand else (False,):
            for group in [examples] if self.voting and examples else [[example] for example in examples]:
                yield group, mirrored

    def of(self, track: Track, mirrored: bool = False) -> list[Window] | None:
        def describe() -> list[Window] | None:
            if not (span := self.movement(track)) or track.crops is None:
                return None
            parts = list(map(self.parts, quantized_keypoints(track, mirrored, self.with_forests)))
            return [
                self._window(list(compress(parts, run))) for run in window_members(track.crops.t, span, self.phases)
            ]

        return cached(track, (self, mirrored), describe)

    def index(self, gestures: Sequence[Gesture]) -> VoteIndex:
        return VoteIndex(self, gestures)


class PhaseModels:
    """A model is the phases of one example, or of several that vote together, perhaps mirrored."""

    def __init__(self, method: DepthMethod, models: Sequence[tuple[list[Example], bool]]) -> None:
        def windows(model: tuple[list[Example], bool]) -> list[Window]:
            examples, mirrored = model
            return merged([method.of(example.track, mirrored) or [] for example in examples])

        with ThreadPoolExecutor(2) as threads:  # coding a library's crops is most of a first search
            self._table = VoteTable(list(chain.from_iterable(threads.map(windows, models))))
        self._phases = method.phases
        self.rest_votes = self.votes(method.rest)

    def votes(self, bags: Sequence[Bag]) -> Floats:
        """(bags, models, phases)."""
        return np.array([self._table.votes(bag) for bag in bags]).reshape(len(bags), -1, self._phases)

    def likenesses(self, votes: Floats) -> Floats:
        """From the votes of a query's phases, to (query phases, models, model phases)."""
        return np.asarray(votes.clip(0) ** PARAMS.contrast, np.float32).reshape(self._phases, -1, self._phases)

    def distances(self, likenesses: Floats, chosen: Indices) -> Floats:
        return 1 - best_likenesses(likenesses, chosen, PARAMS.warp_penalty)


class VoteIndex:
    def __init__(self, method: DepthMethod, gestures: Sequence[Gesture]) -> None:
        self._method = method
        models = [list(method.example_groups(gesture)) for gesture in gestures]
        self._starts = np.cumsum([0, *map(len, models)])
        self._owners = np.arange(len(models)).repeat(np.diff(self._starts))
        self._models = PhaseModels(method, list(chain.from_iterable(models))) if any(models) else None

    def find(self, track: Track) -> Distances | None:
        if (models := self._models) is None or not (query := self._method.of(track)):
            return None
        matrices, nearest = models.likenesses(models.votes(list(map(pooled, query)))), np.ones(1, np.float32)

        def exactly(gestures: Indices) -> Floats:
            chosen = np.flatnonzero(np.isin(self._owners, gestures))
            distances = np.ones(matrices.shape[1], np.float32)
            distances[chosen] = models.distances(matrices, chosen)
            return nearest_means(distances, self._starts, nearest)[gestures]

        upper_bounds = matrices.max(axis=2).mean(axis=0) + np.float32(ROUNDING)
        return Distances(nearest_means(1 - upper_bounds, self._starts, nearest), exactly)


def moving_span(t: Times, counts: Indices) -> tuple[float, float] | None:
    """The times between which all but the first and last few moving keypoints lie. counts: of those in each crop."""
    times = t.repeat(counts)
    if len(times) < PARAMS.min_keypoints:
        return None
    start, end = (float(quantile(times, share)) for share in PARAMS.trim)
    return start, end


def window_members(t: Times, span: tuple[float, float], phases: int) -> Flags:
    """(phases, crops): the crops around each of the span's phases."""
    gaps = np.abs(t - np.linspace(*span, phases)[:, None])
    reach = np.maximum((span[1] - span[0]) / max(phases - 1, 1), gaps.min(axis=1, keepdims=True))
    return np.asarray(gaps <= reach + 1e-6)  # the first and last crops lie exactly on an edge


def merged(examples: Sequence[list[Window]]) -> list[Window]:
    def normalised(window: Window) -> Window:
        scale = pooled(window).own_votes() ** -0.5
        return [(bag, factor * scale) for bag, factor in window]

    return examples[0] if len(examples) == 1 else [normalised([*chain(*all_)]) for all_ in zip(*examples, strict=True)]
