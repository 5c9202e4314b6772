"""Noticing that a pose is held."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gestured.pipelines.matching.parameters import ModelParameters
from gestured.pipelines.matching.posture_model import PoseTolerance
from gestured.pipelines.matching.postures import PostureLayout
from gestured.pipelines.protocol import Side
from gestured.sensors.frames import Floats

_RELEASE_SCORE = 1.35  # leaving takes more than entering, so that a pose at its threshold does not flicker
_RELEASE_TICKS = 3  # nor does it end for a frame or two that the tracker got wrong
_RESTLESS_TICKS, _RESTLESS_DETOUR, _JITTER = 30, 1.0, 0.003
_PATH_WEIGHT = 0.6  # a pose may be held anywhere, but not on the move


@dataclass(frozen=True)
class PoseEntry:
    """One way to hold a gesture. It has to be kept still for `wait_ticks` longer than usual."""

    gesture: str
    posture: Floats
    pose: PoseTolerance
    side: Side | None
    wait_ticks: int = 0


class PoseTemplates:
    def __init__(self, layout: PostureLayout, manner: ModelParameters, entries: Sequence[PoseEntry]) -> None:
        self.layout, self.manner, self.entries = layout, manner, entries
        shape = len(entries), len(layout.neutral)
        self._postures = np.array([entry.posture for entry in entries], np.float32).reshape(shape)
        self._scales = np.array([entry.pose.weights / entry.pose.threshold for entry in entries], np.float32).reshape(
            shape
        )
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
        self._scores: tuple[Sequence[str], Sequence[float]] = (), ()

    def scores(self) -> Iterable[tuple[str, float]]:
        return zip(self._scores[0], map(float, self._scores[1]), strict=True)

    def step(self, bank: PoseTemplates, tick: int, recent: Floats) -> None:
        """recent: the postures up to and including number `tick`."""
        if not bank.entries:
            self.hold, self._scores = None, ((), ())
            return
        scores = bank.scores(recent[-1])
        self._scores = bank.names, scores  # type: ignore[assignment]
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
        entry, score = bank.entries[best], float(scores[best])
        if score < 1 and (settled := _settled_ticks(bank, entry, score, recent)):
            self.hold = Hold(entry, score, tick - settled + 1)


def _settled_ticks(bank: PoseTemplates, entry: PoseEntry, score: float, recent: Floats) -> int:
    """For how long the pose has been still, if that is long enough, or else 0."""
    layout, pose = bank.layout, entry.pose
    extra = entry.wait_ticks + bank.manner.doubt_ticks * score**2
    if pose.restless_ticks:
        # The way into a pose is about straight. Any further way was fidgeting, which passes through all poses.
        before = recent[-_RESTLESS_TICKS:] * pose.weights
        travel = np.maximum(np.linalg.norm(np.diff(before, axis=0), axis=1) - _JITTER, 0).sum()
        detour = travel - 2.2 * np.linalg.norm(before - before[-1], axis=1).max()
        extra += pose.restless_ticks * np.clip(detour / _RESTLESS_DETOUR, 0, 1)
    weights = np.where(layout.anchored, pose.weights, _PATH_WEIGHT)
    for least, spread in bank.manner.settling:
        settling = recent[-(ticks := least + round(extra)) :]
        if len(settling) == ticks and layout.lengths(settling.std(axis=0) * weights).max() < spread:
            return ticks
    return 0
