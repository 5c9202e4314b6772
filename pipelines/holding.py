"""Noticing that a pose is held."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.base import Side
from gestured.pipelines.postures import Anatomy
from gestured.sensors.frames import Floats

_RELEASE_SCORE = 1.35  # leaving takes more than entering, so that a pose at its threshold does not flicker
_RELEASE_TICKS = 3  # nor does it end for a frame or two that the tracker got wrong
_STILL_SPREAD = 0.022


@dataclass(frozen=True)
class PoseEntry:
    """One way to hold a gesture. It begins after `settle_ticks` without moving."""

    gesture: str
    posture: Floats
    weights: Floats
    threshold: float
    side: Side | None
    settle_ticks: int


class PoseBank:
    def __init__(self, anatomy: Anatomy, entries: Sequence[PoseEntry]) -> None:
        self.anatomy, self.entries = anatomy, entries
        shape = len(entries), len(anatomy.neutral)
        self._postures = np.array([entry.posture for entry in entries], np.float32).reshape(shape)
        self._scales = np.array([entry.weights / entry.threshold for entry in entries], np.float32).reshape(shape)
        self.names = np.array([entry.gesture for entry in entries], object)

    def scores(self, postures: Floats) -> Floats:
        """(…, values) to (…, entries): distances as shares of the thresholds."""
        return np.asarray(np.linalg.norm((postures[..., None, :] - self._postures) * self._scales, axis=-1))


@dataclass
class Hold:
    entry: PoseEntry
    score: float
    first: int
    strayed_ticks: int = 0


class Holder:
    """One person's pose, if they hold one."""

    def __init__(self) -> None:
        self.hold: Hold | None = None

    def step(self, bank: PoseBank, tick: int, recent: Floats) -> None:
        """recent: the postures up to and including number `tick`."""
        if not bank.entries:
            self.hold = None
            return
        scores = bank.scores(recent[-1])
        best = int(scores.argmin())
        if hold := self.hold:
            score = float(scores[bank.names == hold.entry.gesture].min(initial=np.inf))
            if score < _RELEASE_SCORE and score <= scores[best] + 0.3:
                hold.score, hold.strayed_ticks = min(score, 1.0), 0
                return
            hold.strayed_ticks += 1
            if hold.strayed_ticks < _RELEASE_TICKS:
                return
            self.hold = None
        entry = bank.entries[best]
        if scores[best] < 1 and len(recent) >= entry.settle_ticks:
            settling = recent[-entry.settle_ticks :]
            if bank.anatomy.lengths(settling.std(axis=0) * entry.weights).max() < _STILL_SPREAD:
                self.hold = Hold(entry, float(scores[best]), tick - entry.settle_ticks + 1)
