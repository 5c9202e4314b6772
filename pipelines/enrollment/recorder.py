"""Live enrolment, as a job that is advanced once a frame."""

from typing import Literal

import numpy as np

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.engine import Engine
from gestured.pipelines.protocol import Demonstration
from gestured.sensors.frames import SHOULDER, SIDES, Frame
from gestured.sensors.track import Track

_LOOK_INTERVAL_S = 0.15
_IDLE_MEMORY_S, _GONE_S = 4.0, 0.45
_WALK_M = 0.8  # further than a gesture takes the shoulders: the person is still going to their place
_OVERTIME_S = MAX_TAKE_S + 5


class Recorder:
    """Waits `timeout_s` for the operator to begin, and ends when they have finished."""

    def __init__(self, engine: Engine, kind: Kind | None, timeout_s: float) -> None:
        self._engine, self._kind, self._timeout_s = engine, kind, timeout_s
        self._sightings: list[Frame] = []
        self._deadline: float | None = None
        self._looked_t = -np.inf
        self._anyone_seen, self._body_t = False, np.inf
        self.state: Literal["waiting", "recording"] = "waiting"

    def step(self, frame: Frame) -> Demonstration | None:
        """The demonstration once it is complete. Raises `EnrollmentError` when there will be none."""
        if self._deadline is None:
            self._deadline = frame.t + self._timeout_s
        self._sightings.append(frame)
        self._anyone_seen |= bool(frame.operator or frame.crop)
        if frame.operator and frame.operator.body is not None:
            self._body_t = frame.t
        if frame.t - self._looked_t < _LOOK_INTERVAL_S:
            return None
        self._looked_t = frame.t
        if frame.t - self._body_t > _GONE_S:  # what they did while leaving the picture is no gesture
            self._sightings, self._body_t = self._sightings[-1:], np.inf
        progress = self._engine.completed(Track.of(self._sightings), self._kind)
        if isinstance(progress, Demonstration):
            if not _walks(progress.example.track):
                return progress
            self._sightings, progress = self._sightings[-1:], "waiting"
        self.state = progress
        memory_s = _IDLE_MEMORY_S if progress == "waiting" else 2 * _OVERTIME_S
        self._sightings = [sighting for sighting in self._sightings if frame.t - sighting.t < memory_s]
        if frame.t > self._deadline + (0 if progress == "waiting" else _OVERTIME_S):
            raise self._nothing_shown()
        return None

    def finish(self) -> Demonstration:
        """The frames have ended, perhaps right after the demonstration."""
        if self.state == "waiting":
            raise self._nothing_shown()
        return self._engine.examine(Track.of(self._sightings), self._kind)

    def _nothing_shown(self) -> EnrollmentError:
        return EnrollmentError.no_gesture(self._kind) if self._anyone_seen else EnrollmentError.nobody_seen()


def _walks(track: Track) -> bool:
    if track.body is None:
        return False
    shoulders = track.body[:, SIDES + SHOULDER].mean(axis=1)
    seen = shoulders[np.isfinite(shoulders[:, 0])]
    return len(seen) > 0 and float(np.linalg.norm(seen[-1] - seen[0])) > _WALK_M
