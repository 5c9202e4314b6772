"""Finding motions in an endless stream of postures.

Streaming DTW proposes spans cheaply, `Motion.score` verifies them, and the best of those that overlap is given once
nothing under way can beat it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.base import Side
from gestured.pipelines.dtw import AGE, RECENT, TOTAL, WEIGHT, advance, new_paths
from gestured.pipelines.motions import Motion, features
from gestured.pipelines.postures import RATE_HZ, Anatomy
from gestured.sensors.frames import Floats

_WARP_PENALTY = 0.07
_PROPOSAL_LIMIT = 1.6  # of the threshold: the stream is matched at its own pace, which costs more
_MAX_PROPOSALS = 4  # verified in one tick
_CONFIRM_TICKS = 2
_MAX_WAIT_TICKS = round(4 * RATE_HZ)
_SHARED = 0.2  # of the shorter span: back-to-back gestures may share this much
_EVIDENCE = 1.3  # above 1, so that a span that barely passes still counts for its length
# A rival is a path that covers half of a span and has more to come. It costs no more than the span, or than a good
# match does, and its last ticks have not gone wrong.
_RIVAL_COVER, _RIVAL_FRAMES_LEFT, _GOOD_SCORE, _WRONG_SCORE = 0.5, 3, 0.6, 1.5


@dataclass(frozen=True)
class MotionEntry:
    """One way to make a gesture. Scores are multiplied by `strictness`."""

    gesture: str
    motion: Motion
    side: Side | None
    strictness: float

    def accepts(self, performance: Floats) -> bool:
        return self.motion.score(performance) * self.strictness < 1 and not self.motion.is_near_miss(performance)


class MotionBank:
    """Every template in one array, for the streaming matcher."""

    def __init__(self, anatomy: Anatomy, entries: Sequence[MotionEntry]) -> None:
        self.anatomy, self.entries = anatomy, entries
        nothing = np.empty((0, 2 * len(anatomy.neutral)), np.float32)
        lengths = np.array([len(entry.motion.frames) for entry in entries], np.int64)
        self.frames: Floats = np.concatenate([nothing, *(entry.motion.frames for entry in entries)])
        self.weights: Floats = np.vstack([nothing, *(entry.motion.weights for entry in entries)])
        # Where a path without an origin lies is known only once its span is. Until then its headings must do.
        floating = np.flatnonzero(~anatomy.anchored)
        self.frames[:, floating] = self.weights[:, floating] = 0
        self.bounds = np.append(0, np.cumsum(lengths))
        self.thresholds = np.array([entry.motion.tolerance / entry.strictness for entry in entries], np.float32)
        self.frame_thresholds = np.repeat(self.thresholds, lengths)
        self.frames_left = np.repeat(self.bounds[1:], lengths) - np.arange(len(self.frames)) - 1


@dataclass(frozen=True)
class Spot:
    """A verified span, from tick `first` to tick `last`. `evidence` is how much movement it explains, and how well."""

    entry: MotionEntry
    score: float
    first: int
    last: int
    evidence: float

    def overlaps(self, other: "Spot") -> bool:
        shared = min(self.last, other.last) - max(self.first, other.first)
        return shared > _SHARED * min(self.last - self.first, other.last - other.first)


class Spotter:
    """One person's matches in progress."""

    def __init__(self, bank: MotionBank) -> None:
        self.bank = bank
        self._paths = new_paths(len(bank.frames))
        self._pending: list[Spot] = []
        self._given: Spot | None = None

    def step(self, tick: int, recent: Floats) -> list[Spot]:
        """recent: the postures up to and including number `tick`."""
        bank = self.bank
        if not bank.entries:
            return []
        # The middle one of the last three postures is the newest whose heading is known.
        latest = features(bank.anatomy, recent[-3:])[-2 if len(recent) > 1 else 0]
        costs = advance(self._paths, bank.frames, bank.bounds, bank.weights, latest, _WARP_PENALTY) / bank.thresholds
        if costs.min() < _PROPOSAL_LIMIT:
            for index in np.argsort(costs)[:_MAX_PROPOSALS]:
                if costs[index] < _PROPOSAL_LIMIT:
                    self._verify(int(index), tick, recent)
        given = []
        while self._pending and self._is_settled(self._pending[0], tick):
            self._given = spot = self._pending.pop(0)
            self._forget_before(tick - spot.last + round(_SHARED * (spot.last - spot.first)))
            given.append(spot)
        return given

    def finish(self) -> list[Spot]:
        given, self._pending = self._pending, []
        return given

    def give_way(self, tick: int, pose_tick: int) -> None:
        """A pose has been held from `pose_tick` until now. No motion that began before it may go on."""
        self._forget_before(tick - pose_tick)
        self._pending = [spot for spot in self._pending if not spot.first < pose_tick < spot.last]

    def _forget_before(self, ticks_ago: int) -> None:
        """What happened before then is accounted for, and may be no part of another motion."""
        self._paths[TOTAL, self._paths[AGE] > ticks_ago] = np.inf

    def _verify(self, index: int, tick: int, recent: Floats) -> None:
        entry = self.bank.entries[index]
        performance = recent[-int(self._paths[AGE, self.bank.bounds[index + 1] - 1]) - 1 :]
        score = entry.motion.score(performance) * entry.strictness
        if score >= 1:
            return
        travel = float(np.linalg.norm(np.diff(performance, axis=0), axis=1).sum())
        spot = Spot(entry, score, tick - len(performance) + 1, tick, travel * (_EVIDENCE - score))
        beaten = [other for other in self._pending if other.overlaps(spot)]
        if self._given and self._given.overlaps(spot):
            return
        if sum(other.evidence for other in beaten) < spot.evidence and not entry.motion.is_near_miss(performance):
            self._pending = [other for other in self._pending if not other.overlaps(spot)] + [spot]

    def _is_settled(self, spot: Spot, tick: int) -> bool:
        """A gesture that is the start of another waits for as long as the other is going well."""
        waited = tick - spot.last
        if waited < _CONFIRM_TICKS or waited >= _MAX_WAIT_TICKS:
            return waited >= _CONFIRM_TICKS
        paths, thresholds = self._paths, self.bank.frame_thresholds
        rivals = (
            (paths[AGE] > waited + _RIVAL_COVER * (spot.last - spot.first))
            & (paths[TOTAL] < paths[WEIGHT] * thresholds * max(spot.score, _GOOD_SCORE))
            & (paths[RECENT] < thresholds * _WRONG_SCORE)
            & (self.bank.frames_left > _RIVAL_FRAMES_LEFT)
        )
        return not rivals.any()
