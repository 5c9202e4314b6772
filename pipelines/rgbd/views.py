"""What `alstf` and `voting` each make of a stretch of crops, and how they rank a clip by it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.dtw import best_likenesses
from gestured.pipelines.matching.index import ROUNDING, Basis, Search, nearest_means
from gestured.pipelines.rgbd.quantization import QuantizedKeypoints, quantized_keypoints
from gestured.pipelines.rgbd.votes import Bag, Blend, VoteTable, blended
from gestured.sensors.frames import Floats, Indices, Times
from gestured.sensors.track import Track

_REACH_PIXELS = 45.0  # half a metre; a vote counts half at two fifths of it
_CODES_A_KIND = 1024
_REST_WEIGHT = 3.0  # in keypoints: a moment with fewer is mostly one of keeping still, and like others of that kind
_MIN_KEYPOINTS = 12
_PENALTY, _CONTRAST = 0.02, 0.7
PHASES = 12


@dataclass(frozen=True)
class DepthMethod:
    """voting: by the forests, with all examples of a gesture in one model. Otherwise by words, example by example.

    with_forests: whether the crops were coded for `voting`, by whichever pipeline.
    phases: how many stretches a clip is compared in, in order. With 1 and no `place` it is a plain bag of words.
    """

    voting: bool
    with_forests: bool
    phases: int = PHASES
    place: bool = True
    weight: float = 1.0

    @property
    def basis(self) -> Basis:
        return "votes" if self.voting else "words"

    def parts(self, keypoints: QuantizedKeypoints) -> list[Bag]:
        """One for each type of feature, as they are."""
        parts = []
        for kind, coded in enumerate((keypoints.mfsk, keypoints.sfrf) if self.voting else (keypoints.words,)):
            count = coded.codes.shape[1]
            marks = np.full((coded.codes.size, 3), count**-0.5, np.float32)
            marks[:, :2] = coded.places.repeat(count, axis=0) * (self.place / _REACH_PIXELS)
            parts.append(Bag(coded.codes.ravel() + kind * _CODES_A_KIND, marks))
        return parts

    @property
    def rest(self) -> list[Bag]:
        """The parts that every stretch has besides those of its moments."""
        marks = np.array([[0, 0, _REST_WEIGHT]], np.float32)
        return [Bag(np.array([(kind + 1) * _CODES_A_KIND - 1]), marks) for kind in range(1 + self.voting)]

    def factors(self, stretch: Sequence[list[Bag]]) -> list[float]:
        """What gives each type of feature an equal say over a stretch of moments."""
        kinds = list(zip(self.rest, *stretch, strict=True))
        return [(Bag.joined(parts).own_votes() * len(kinds)) ** -0.5 for parts in kinds]

    def movement(self, track: Track, trim: tuple[float, float] = (0.02, 0.98)) -> tuple[float, float] | None:
        """The times between which all but the first and last few moving keypoints lie."""
        if track.crops is None:
            return None
        times = track.crops.t.repeat(
            [len(keypoints.words.places) for keypoints in quantized_keypoints(track, False, self.with_forests)]
        )
        if len(times) < _MIN_KEYPOINTS:
            return None
        start, end = np.quantile(times, trim).tolist()
        return start, end

    def blends(self, track: Track, mirrored: bool, centres: Times, radius_s: float) -> list[Blend]:
        """Of the crops around each time."""
        assert track.crops
        t, parts = track.crops.t, list(map(self.parts, quantized_keypoints(track, mirrored, self.with_forests)))
        blends = []
        for gaps in np.abs(t - centres[:, None]):
            stretch = [parts[at] for at in np.flatnonzero(gaps <= max(radius_s, gaps.min()))]
            factors = self.factors(stretch)
            blends.append(
                [pair for keypoints in (self.rest, *stretch) for pair in zip(keypoints, factors, strict=True)]
            )
        return blends

    def models(self, gesture: Gesture) -> Iterator[tuple[list[Example], bool]]:
        """The examples that make up each of a gesture's templates, and whether they are mirrored."""
        examples = [example for example in gesture.examples if self.movement(example.track)]
        for mirrored in (False, True) if gesture.settings.either_hand else (False,):
            for group in [examples] if self.voting and examples else [[example] for example in examples]:
                yield group, mirrored

    def of(self, track: Track, mirrored: bool = False) -> list[Blend] | None:
        def describe() -> list[Blend] | None:
            if not (span := self.movement(track)):
                return None
            radius_s = (span[1] - span[0]) / max(self.phases - 1, 1)
            return self.blends(track, mirrored, np.linspace(*span, self.phases), radius_s)

        return cached(track, (self, mirrored), describe)

    def index(self, gestures: Sequence[Gesture]) -> VoteIndex:
        return VoteIndex(self, gestures)


class VoteIndex:
    def __init__(self, method: DepthMethod, gestures: Sequence[Gesture]) -> None:
        self._method = method
        models = [list(method.models(gesture)) for gesture in gestures]
        self._starts = np.cumsum([0, *map(len, models)])
        self._owners = np.arange(len(models)).repeat(np.diff(self._starts))

        def blends(model: tuple[list[Example], bool]) -> list[Blend]:
            examples, mirrored = model
            return merged([method.of(example.track, mirrored) or [] for example in examples])

        with ThreadPoolExecutor(2) as threads:  # coding a library's crops is most of a first search
            phases = list(chain.from_iterable(threads.map(blends, chain.from_iterable(models))))
        self._vote_table = VoteTable(phases) if phases else None

    def find(self, track: Track) -> Search | None:
        if self._vote_table is None or not (query := self._method.of(track)):
            return None
        votes = np.array([self._vote_table.votes(blended(blend)) for blend in query])
        matrices = likenesses(votes).reshape(len(query), -1, len(query))
        nearest = np.ones(1, np.float32)

        def exactly(gestures: Indices) -> Floats:
            chosen = np.flatnonzero(np.isin(self._owners, gestures))
            distances = np.ones(matrices.shape[1], np.float32)
            distances[chosen] -= best_likenesses(matrices, chosen, _PENALTY)
            return nearest_means(distances, self._starts, nearest)[gestures]

        upper_bounds = matrices.max(axis=2).mean(axis=0) + np.float32(ROUNDING)
        return Search(nearest_means(1 - upper_bounds, self._starts, nearest), exactly)


def merged(examples: Sequence[list[Blend]]) -> list[Blend]:
    def normalised(blend: Blend) -> Blend:
        scale = blended(blend).own_votes() ** -0.5
        return [(bag, factor * scale) for bag, factor in blend]

    return examples[0] if len(examples) == 1 else [normalised([*chain(*all_)]) for all_ in zip(*examples, strict=True)]


def likenesses(votes: Floats) -> Floats:
    """Flattened, so that one moment that fits very well does not make up for many that do not."""
    return np.asarray(votes**_CONTRAST, np.float32)
