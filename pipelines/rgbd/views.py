"""How `alstf` and `voting` each describe a window of crops, and how they rank a clip by such windows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.dtw import best_likenesses
from gestured.pipelines.matching.index import ROUNDING, Distances, nearest_means
from gestured.pipelines.rgbd.parameters import VOTES as PARAMS
from gestured.pipelines.rgbd.quantization import QuantizedKeypoints, quantized_keypoints
from gestured.pipelines.rgbd.votes import Bag, VoteTable, Window, pooled
from gestured.sensors.frames import Floats, Indices, Times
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

    def factors(self, run: Sequence[list[Bag]]) -> list[float]:
        """What gives each type of feature an equal weight in a run of crops."""
        kinds = list(zip(self.rest, *run, strict=True))
        return [(Bag.joined(parts).own_votes() * len(kinds)) ** -0.5 for parts in kinds]

    def movement(self, track: Track, trim: tuple[float, float] = PARAMS.ranking_trim) -> tuple[float, float] | None:
        """The times between which all but the first and last few moving keypoints lie."""
        if track.crops is None:
            return None
        times = track.crops.t.repeat(
            [len(keypoints.words.places) for keypoints in quantized_keypoints(track, False, self.with_forests)]
        )
        if len(times) < PARAMS.min_keypoints:
            return None
        start, end = np.quantile(times, trim).tolist()
        return start, end

    def windows(self, track: Track, mirrored: bool, centres: Times, radius_s: float) -> list[Window]:
        """Of the crops around each time."""
        assert track.crops
        t, parts = track.crops.t, list(map(self.parts, quantized_keypoints(track, mirrored, self.with_forests)))
        windows = []
        for gaps in np.abs(t - centres[:, None]):
            run = [parts[at] for at in np.flatnonzero(gaps <= max(radius_s, gaps.min()))]
            factors = self.factors(run)
            windows.append([pair for keypoints in (self.rest, *run) for pair in zip(keypoints, factors, strict=True)])
        return windows

    def example_groups(self, gesture: Gesture) -> Iterator[tuple[list[Example], bool]]:
        """The examples that make up each of a gesture's templates, and whether they are mirrored."""
        examples = [example for example in gesture.examples if self.movement(example.track)]
        for mirrored in (False, True) if gesture.settings.either_hand else (False,):
            for group in [examples] if self.voting and examples else [[example] for example in examples]:
                yield group, mirrored

    def of(self, track: Track, mirrored: bool = False) -> list[Window] | None:
        def describe() -> list[Window] | None:
            if not (span := self.movement(track)):
                return None
            radius_s = (span[1] - span[0]) / max(self.phases - 1, 1)
            return self.windows(track, mirrored, np.linspace(*span, self.phases), radius_s)

        return cached(track, (self, mirrored), describe)

    def index(self, gestures: Sequence[Gesture]) -> VoteIndex:
        return VoteIndex(self, gestures)


class VoteIndex:
    def __init__(self, method: DepthMethod, gestures: Sequence[Gesture]) -> None:
        self._method = method
        models = [list(method.example_groups(gesture)) for gesture in gestures]
        self._starts = np.cumsum([0, *map(len, models)])
        self._owners = np.arange(len(models)).repeat(np.diff(self._starts))

        def windows(model: tuple[list[Example], bool]) -> list[Window]:
            examples, mirrored = model
            return merged([method.of(example.track, mirrored) or [] for example in examples])

        with ThreadPoolExecutor(2) as threads:  # coding a library's crops is most of a first search
            phases = list(chain.from_iterable(threads.map(windows, chain.from_iterable(models))))
        self._vote_table = VoteTable(phases) if phases else None

    def find(self, track: Track) -> Distances | None:
        if self._vote_table is None or not (query := self._method.of(track)):
            return None
        votes = np.array([self._vote_table.votes(pooled(window)) for window in query])
        matrices = likenesses(votes).reshape(len(query), -1, len(query))
        nearest = np.ones(1, np.float32)

        def exactly(gestures: Indices) -> Floats:
            chosen = np.flatnonzero(np.isin(self._owners, gestures))
            distances = np.ones(matrices.shape[1], np.float32)
            distances[chosen] -= best_likenesses(matrices, chosen, PARAMS.warp_penalty)
            return nearest_means(distances, self._starts, nearest)[gestures]

        upper_bounds = matrices.max(axis=2).mean(axis=0) + np.float32(ROUNDING)
        return Distances(nearest_means(1 - upper_bounds, self._starts, nearest), exactly)


def merged(examples: Sequence[list[Window]]) -> list[Window]:
    def normalised(window: Window) -> Window:
        scale = pooled(window).own_votes() ** -0.5
        return [(bag, factor * scale) for bag, factor in window]

    return examples[0] if len(examples) == 1 else [normalised([*chain(*all_)]) for all_ in zip(*examples, strict=True)]


def likenesses(votes: Floats) -> Floats:
    return np.asarray(votes**PARAMS.contrast, np.float32)
