"""Live enrolment, as a job that is advanced once a frame."""

from dataclasses import dataclass

import numpy as np

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.engine import Engine
from gestured.pipelines.enrollment.demonstration import find_demonstration
from gestured.pipelines.enrollment.segmentation import Progress
from gestured.pipelines.protocol import Demonstration
from gestured.sensors.frames import SHOULDER, SIDES, Frame
from gestured.sensors.track import Track


@dataclass(frozen=True)
class RecorderParameters:
    check_interval_s: float = 0.15  # each check segments the whole take anew, and nobody notices this delay
    idle_memory_s: float = 4.0  # kept while waiting: longer than a pose must be held from the first frame
    gone_s: float = 0.45  # a body that is unseen for this long has left the picture
    walk_m: float = 0.8  # further than a gesture takes the shoulders: the person is still going to their place
    overtime_s: float = MAX_TAKE_S + 5  # for a demonstration that began just in time, with the rest after it


PARAMS = RecorderParameters()


class Recorder:
    """Waits `timeout_s` for the operator to begin, and ends when they have finished."""

    def __init__(self, engine: Engine, kind: Kind | None, timeout_s: float) -> None:
        self._engine, self._kind, self._timeout_s = engine, kind, timeout_s
        self._frames: list[Frame] = []
        self._deadline: float | None = None
        self._checked_t = -np.inf
        self._anyone_seen, self._body_t = False, np.inf
        self.state: Progress = "waiting"

    def step(self, frame: Frame) -> Demonstration | None:
        """The demonstration once it is complete. Raises `EnrollmentError` when there will be none."""
        if self._deadline is None:
            self._deadline = frame.t + self._timeout_s
        self._frames.append(frame)
        self._anyone_seen |= bool(frame.primary or frame.crop)
        if frame.primary and frame.primary.body is not None:
            self._body_t = frame.t
        if frame.t - self._checked_t < PARAMS.check_interval_s:
            return None
        self._checked_t = frame.t
        if frame.t - self._body_t > PARAMS.gone_s:  # what they did while leaving the picture is no gesture
            self._frames, self._body_t = self._frames[-1:], np.inf
        progress = find_demonstration(self._engine.modalities, Track.of(self._frames), self._kind, is_live=True)
        if isinstance(progress, Demonstration):
            if not _walks(progress.example.track):
                return progress
            self._frames, progress = self._frames[-1:], "waiting"
        self.state = progress
        memory_s = PARAMS.idle_memory_s if progress == "waiting" else 2 * PARAMS.overtime_s
        self._frames = [kept for kept in self._frames if frame.t - kept.t < memory_s]
        if frame.t > self._deadline + (0 if progress == "waiting" else PARAMS.overtime_s):
            raise self._nothing_shown()
        return None

    def finish(self) -> Demonstration:
        """The frames have ended, perhaps right after the demonstration."""
        if self.state == "waiting":
            raise self._nothing_shown()
        return self._engine.examine(Track.of(self._frames), self._kind)

    def _nothing_shown(self) -> EnrollmentError:
        return EnrollmentError.no_gesture(self._kind) if self._anyone_seen else EnrollmentError.nobody_seen()


def _walks(track: Track) -> bool:
    if track.body is None:
        return False
    shoulders = track.body[:, SIDES + SHOULDER].mean(axis=1)
    seen = shoulders[np.isfinite(shoulders[:, 0])]
    return len(seen) > 0 and float(np.linalg.norm(seen[-1] - seen[0])) > PARAMS.walk_m
