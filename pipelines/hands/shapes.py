"""A whole clip's hands, for ranking: their shapes, their paths, and their places to each other."""

from dataclasses import dataclass

import numpy as np

from gestured.pipelines.feature_cache import cached
from gestured.pipelines.hands.acting_hands import acting_hands, at_times
from gestured.pipelines.matching.postures import with_headings
from gestured.sensors.frames import Floats, Times
from gestured.sensors.hand_geometry import NORMAL, PALM, PARENTS, SIZE, TIPS, length, palm_measures, unit
from gestured.sensors.sides import MIRROR
from gestured.sensors.track import Track

_PAIRS = np.array([0, *TIPS])[np.array(np.triu_indices(6, 1))]
_STRETCH = np.array([1, 1, 1.5], np.float32)  # trackers flatten hands
_REACH_PALMS = 2.0
_HEADING_KNEE_PALMS = 0.05  # a frame


@dataclass(frozen=True)
class HandPath:
    """A sequence of `frames`. The other numbers weigh each kind of feature."""

    frames: int = 20
    bones: float = 0.15
    bends: float = 0.25
    facing: float = 0.25
    spans: float = 0.2
    change: float = 1.5
    path: float = 0.5
    heading: float = 0.35
    tips: float = 0.15
    other: float = 0.5
    apart: float = 0.25
    two_handed: float = 0.15

    def __call__(self, track: Track, mirrored: bool) -> Floats | None:
        if not (seen := hands_in_order(track, mirrored)):
            return None
        t, hands = seen
        hand, *others = (at_times(t, hand, np.linspace(t[0], t[-1], self.frames)) for hand in hands)
        shape, centre = self._shape(hand), hand[:, PALM, :2].mean(axis=1)
        features = [
            shape,
            np.gradient(shape[:, -_PAIRS.shape[1] :], axis=0) * self.change,
            _near(centre - centre.mean(axis=0)) * self.path,
            headings(centre) * self.heading,
            headings(hand[:, TIPS[:3], :2].mean(axis=1)) * self.tips,
        ]
        if not others:
            features.append(np.zeros((self.frames, shape.shape[1] + 7), np.float32))
        for other in others:
            other_centre = other[:, PALM, :2].mean(axis=1)
            features += [
                self._shape(other) * self.other,
                _near(other_centre - centre) * self.apart,
                headings(other_centre) * self.heading * self.other**0.5,
                headings(other_centre - centre) * self.heading * self.other**0.5,
                np.full((self.frames, 1), self.two_handed, np.float32),
            ]
        return np.ascontiguousarray(np.hstack(features), np.float32)

    def _shape(self, hand: Floats) -> Floats:
        hand = hand * _STRETCH
        palms, bones = palm_measures(hand), unit(hand[:, 1:] - hand[:, PARENTS]).reshape(len(hand), 5, 4, 3)
        curls, splays = length(np.diff(bones, axis=2)) - 0.5, length(np.diff(bones[:, :, 1], axis=1)) - 0.3
        spans = length(hand[:, _PAIRS[0]] - hand[:, _PAIRS[1]]) / palms[:, SIZE, None] - 1
        groups = bones * self.bones, curls * self.bends, splays * self.bends, palms[:, NORMAL] * self.facing
        return np.hstack([*(group.reshape(len(hand), -1) for group in groups), spans * self.spans])


@dataclass(frozen=True)
class Summary:
    """A sequence as one frame: each value's mean, spread, trend and unrest.

    It does not mind how often a movement is repeated, or where the clip was cut, which is what misleads DTW.
    """

    sequence: HandPath

    def __call__(self, track: Track, mirrored: bool) -> Floats | None:
        frames = cached(track, (self.sequence, mirrored), lambda: self.sequence(track, mirrored))
        if frames is None:
            return None
        weights = np.sqrt(np.hanning(len(frames) + 2)[1:-1])  # the ends are the way up and down
        weights /= weights.sum()
        mean = weights @ frames
        spread, trend = np.sqrt(weights @ (frames - mean) ** 2), 2 * weights * np.linspace(-1, 1, len(frames)) @ frames
        unrest = np.abs(np.diff(frames[2:-2], axis=0)).mean(axis=0)
        return np.concatenate([mean, spread, trend, unrest], dtype=np.float32)[None]


def hands_in_order(track: Track, mirrored: bool) -> tuple[Times, list[Floats]] | None:
    """The acting hand, or of two the right one and then the left."""
    if (acting := acting_hands(track)) is None:
        return None
    hands = [hand * MIRROR if mirrored else hand for hand in (acting.dominant, acting.other) if hand is not None]
    return acting.t, hands if acting.left_handed == mirrored else hands[::-1]


def is_left_handed(track: Track) -> bool:
    acting = acting_hands(track)
    return acting is not None and acting.left_handed


def _near(offsets: Floats) -> Floats:
    """Saturates, so that a hand that the tracker lost far away costs little."""
    return np.asarray(offsets / np.sqrt(1 + (length(offsets)[:, None] / _REACH_PALMS) ** 2))


def headings(path: Floats) -> Floats:
    return with_headings(np.ascontiguousarray(path), np.array([0, 2]), _HEADING_KNEE_PALMS, 1.0)[:, 2:]
