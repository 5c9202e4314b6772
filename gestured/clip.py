"""A recording, or a stretch of one."""

import math
from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path

from gestured.models.settings import check_clip_length
from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame
from gestured.sensors.source import open_recording
from gestured.sensors.track import Track


class Clip:
    """A video or a landmark track, from `start` to `end` in the file's seconds. Raises `SourceError`.

    It keeps its landmarks once they are computed, so it is cheap to use again, in any recogniser.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        start: float | None = None,
        end: float | None = None,
        depth: str | PathLike[str] | None = None,
    ) -> None:
        self.path, self.start, self.end = Path(path), start, end
        self._recording = open_recording(self.path, None if depth is None else Path(depth))
        self._tracked: list[Frame] | None = None
        file_start, file_end = self._recording.span
        if not (start if start is not None else -math.inf) < (end if end is not None else math.inf):
            raise SourceError(f"{self.path}: the start ({start}) must come before the end ({end})")
        first = file_start if start is None else max(start, file_start)
        last = file_end if end is None else min(end, file_end)
        if last < first:
            raise SourceError(f"{self.path} runs from {file_start:.2f} to {file_end:.2f} s, so that span is outside it")
        self.duration: float = last - first

    def __repr__(self) -> str:
        return f"Clip({str(self.path)!r}, start={self.start}, end={self.end})"

    def frames(self) -> Iterator[Frame]:
        """Each frame's time and people, as the daemon's tracker gives them."""
        if isinstance(self._recording, Track):
            yield from self._recording.frames(self.start, self.end)
        elif self._tracked is not None:
            yield from self._tracked
        else:
            from gestured.models.tracker import Tracker  # slow to load, and landmark tracks do without

            tracker, tracked = Tracker(), []
            for frame in self._recording.frames(self.start, self.end):
                tracked.append(Frame(frame.t, people=tracker.observe(frame).people))
                yield tracked[-1]
            self._tracked = tracked

    @cached_property
    def track(self) -> Track:
        """The operator's landmarks, for a clip that holds one gesture."""
        check_clip_length(self.duration)
        if isinstance(self._recording, Track):
            return self._recording.between(self.start, self.end)
        return Track.of([(frame.t, frame.people[0]) for frame in self.frames() if frame.people])
