"""A recording, or a stretch of one."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path

from gestured.models.library.gestures import check_frame_rate
from gestured.models.library.settings import MAX_CLIP_S, check_clip_length
from gestured.pipelines.observer import Observer
from gestured.pipelines.options import TrackingOptions
from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame
from gestured.sensors.source import open_recording
from gestured.sensors.track import Track

_EVERYTHING = TrackingOptions()
_FRAMES_AHEAD = 4


class Clip:
    """A video or a landmark track, from `start` to `end` in the file's seconds. Raises `SourceError`.

    It keeps what was computed from it, unless it is longer than two minutes, so it is cheap to use again.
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
        self._observed: dict[TrackingOptions, list[Frame]] = {}
        self._tracks: dict[TrackingOptions, Track] = {}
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

    def frames(self, tracking: TrackingOptions = _EVERYTHING) -> Iterator[Frame]:
        """Each frame's time, people and crop, as the daemon sees them."""
        if isinstance(self._recording, Track):
            yield from Observer(tracking, has_pictures=False).observe_all(self._recording.frames(self.start, self.end))
        elif tracking in self._observed:
            yield from self._observed[tracking]
        else:
            observed = []
            for frame in Observer(tracking).observe_all(_ahead(self._recording.frames(self.start, self.end))):
                if self.duration <= MAX_CLIP_S:  # a long recording must not fill the memory
                    observed.append(frame)
                yield frame
            if observed:
                self._observed[tracking] = observed

    def seen(self, tracking: TrackingOptions = _EVERYTHING) -> Track:
        """The primary person, for a clip that holds one gesture."""
        check_clip_length(self.duration)
        if tracking not in self._tracks:
            whole = self._recording
            track = (
                whole.between(self.start, self.end) if isinstance(whole, Track) else Track.of([*self.frames(tracking)])
            )
            check_frame_rate(track.t)
            self._tracks[tracking] = track if tracking.crops else replace(track, crops=None)
        return self._tracks[tracking]

    @property
    def track(self) -> Track:
        return self.seen()


def _ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Decoded in a thread of their own: a phone's video takes as long to decode as to track."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while frame := coming.popleft().result():
            coming.append(thread.submit(next, frames, None))
            yield frame
