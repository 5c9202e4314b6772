"""Cutting a take into rest and movement, whatever it was recorded as."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, Kind
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Flags

Progress = Literal["waiting", "recording"]


@dataclass(frozen=True)
class SegmentationParameters:
    recorded_rest_s: float = 1.0  # a shorter stillness is a pause within a gesture
    live_rest_s: float = 0.55  # less when live, because the person is waiting for the take to end


PARAMS = SegmentationParameters()


@dataclass(frozen=True)
class Take:
    """Where in a track the demonstration lies, in seconds. Unless `is_distinctive`, another modality may see more."""

    kind: Kind
    start: float
    end: float
    is_distinctive: bool = True
    hold: Span | None = None


class TakeSegmenter(ABC):
    """A movement is a slice of the take's samples, between two rests. Subclasses measure the samples.

    at_rest: for each sample. breaks: the samples that cannot be compared with the one before.
    """

    def __init__(self, at_rest: Flags, breaks: Flags | None = None) -> None:
        self._at_rest, self._breaks = at_rest, np.zeros_like(at_rest) if breaks is None else breaks

    def largest(self, kind: Kind | None) -> Take:
        """The demonstration in a whole take. Raises `EnrollmentError`."""
        return self._take(self.largest_movement(), kind)

    def largest_movement(self) -> slice:
        """The whole take if it has no movement, since it may still be a held pose."""
        return max(self._movements(PARAMS.recorded_rest_s), key=self._amount, default=slice(0, len(self._at_rest)))

    def first_complete(self, kind: Kind | None) -> Take | Progress:
        """The first demonstration in a take that is still growing, once it is over. Raises `EnrollmentError`."""
        for movement in self._movements(PARAMS.live_rest_s):
            if progress := self._pose_progress(movement, kind):
                if progress != "waiting":
                    return progress
            elif self._is_deliberate(movement, kind):
                if self._duration_s(movement, kind) > MAX_TAKE_S:
                    raise EnrollmentError.too_long()
                if not self._has_ended(movement):
                    return "recording"
                if kind != "pose" and self._was_seen_whole(movement):  # half a motion would be a wrong one
                    return self._take(movement, kind)
        return "waiting"

    def travels_during(self, span: Span | None) -> bool:
        """Whether a hand is seen to be on the move for most of this time."""
        return False

    def _movements(self, rest_s: float) -> list[slice]:
        moving = ~self._breaks
        for run in runs(self._at_rest):
            if run.start == 0 or self._is_rest(run, rest_s):
                moving[run] = False
        return [movement for run in runs(moving) if (movement := self._movement(run))]

    def _has_ended(self, movement: slice) -> bool:
        return bool(movement.stop < len(self._at_rest))

    def _pose_progress(self, movement: slice, kind: Kind | None) -> Take | Progress | None:
        """None if the movement leads into no pose."""
        return None

    @abstractmethod
    def _is_rest(self, still: slice, rest_s: float) -> bool:
        """Whether this stillness lasts long enough to end a movement."""

    @abstractmethod
    def _movement(self, moving: slice) -> slice | None:
        """The movement that these samples make up, or None if they are noise."""

    @abstractmethod
    def _amount(self, movement: slice) -> float: ...

    @abstractmethod
    def _duration_s(self, movement: slice, kind: Kind | None) -> float: ...

    @abstractmethod
    def _is_deliberate(self, movement: slice, kind: Kind | None) -> bool:
        """Whether it is more than a waiting person's fidgeting."""

    @abstractmethod
    def _was_seen_whole(self, movement: slice) -> bool: ...

    @abstractmethod
    def _take(self, movement: slice, kind: Kind | None) -> Take:
        """Raises `EnrollmentError` if it is unfit to be enrolled."""


def runs(flags: Flags) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
