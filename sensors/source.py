"""From the name of a source, as users write it, to its frames."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame, Recording
from gestured.sensors.track import read_track

_LOOP_PAUSE_S = 1 / 30


def _is_track(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def open_recording(path: Path, depth: Path | None = None) -> Recording:
    for file in filter(None, (path, depth)):
        if not file.is_file():
            raise SourceError(f"{file} is not a file" if file.exists() else f"{file} does not exist")
    if _is_track(path):
        return read_track(path)
    from gestured.sensors.video import Video  # FFmpeg takes a while to load, and tracks do without

    return Video(path, depth)


def is_camera(spec: str) -> bool:
    return spec.partition(":")[0] == "webcam"


@dataclass(frozen=True)
class Source:
    """`spec` is `webcam[:id]` or the path of a recording."""

    spec: str
    depth: Path | None = None
    loop: bool = False

    @classmethod
    def located(cls, spec: str, depth: Path | None, loop: bool) -> "Source":
        """With paths that mean the same in any working directory."""
        return cls(spec if is_camera(spec) else str(Path(spec).absolute()), depth and depth.absolute(), loop)

    @property
    def is_camera(self) -> bool:
        return is_camera(self.spec)

    @property
    def has_landmarks(self) -> bool:
        return _is_track(Path(self.spec))

    @property
    def name(self) -> str:
        return f"webcam{Path(self._device).name}" if self.is_camera else Path(self.spec).stem

    @property
    def _device(self) -> str:
        return self.spec.partition(":")[2] or "0"

    def open(self) -> Iterator[Frame]:
        """Frames as they happen, stamped with the monotonic clock. A recording starts with the first `next`."""
        if self.is_camera:
            from gestured.sensors.webcam import webcam_frames

            return webcam_frames(self._device)
        return self._played(open_recording(Path(self.spec), self.depth))

    def _played(self, recording: Recording) -> Iterator[Frame]:
        for _ in itertools.count() if self.loop else range(1):
            offset = None
            for frame in recording.frames():
                offset = time.monotonic() - frame.t if offset is None else offset
                time.sleep(max(0.0, frame.t + offset - time.monotonic()))
                yield replace(frame, t=frame.t + offset)
            time.sleep(_LOOP_PAUSE_S)
