"""Saving frames without loss, as videos that replay to the same events."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from gestured.sensors.errors import GesturedError, SourceError
from gestured.sensors.files import WriteError, write_whole
from gestured.sensors.frames import Depth, Frame, Picture
from gestured.sensors.recordings.video import INTRINSICS_TAG, LANDMARKS_SUFFIX, Video
from gestured.sensors.track import Track

_TICK_S = Fraction(1, 1000)
# Colour and depth must reach the disk together: depth that compresses well would still be buffered when it fills up.
_UNBUFFERED = {"flush_packets": "1", "cluster_time_limit": "100"}  # milliseconds


def companions(path: Path) -> tuple[Path, Path]:
    """Where its depth goes, and a device's own skeletons."""
    return path.with_suffix(".depth.mkv"), path.with_suffix(LANDMARKS_SUFFIX)


def write_recording(path: Path, frames: Iterable[Frame]) -> None:
    """What has come is kept, and is complete, however the frames end. If the disk fills up, what fitted is kept."""
    first = next(frames := iter(frames), None)
    if first is None or (first.color is None and first.depth is None):
        raise SourceError("the source gives no pictures: record its landmarks, to a .npz file")
    try:
        _write(path, first, frames)
    except (av.FFmpegError, OSError, WriteError) as error:
        cause = error if isinstance(error, WriteError) else WriteError(path, error)
        raise GesturedError(f"{cause}. {_salvage(path)}") from None


def _salvage(path: Path) -> str:
    """Matroska can be read up to where it was cut off. Whatever cannot is removed, so that a second try is possible."""
    with suppress(SourceError):
        if seconds := Video(path).span[1]:
            return f"Its first {seconds:.1f} s are kept"
    for file in (path, *companions(path)):
        with suppress(OSError):
            file.unlink()
    return "Nothing is kept"


def _write(path: Path, first: Frame, frames: Iterable[Frame]) -> None:
    depth_path, landmarks_path = companions(path)
    skeletons: list[Frame] = []
    with ExitStack() as files:
        if first.people is not None:
            files.callback(lambda: write_whole(landmarks_path, Track.of(skeletons).to_bytes()))
        names = [name for name in ("color", "depth") if getattr(first, name) is not None]
        videos = {
            name: _VideoFile(files, file, getattr(first, name))
            for name, file in zip(names, (path, depth_path), strict=False)
        }
        if camera := first.intrinsics:
            videos[names[0]].container.metadata[INTRINSICS_TAG] = " ".join(f"{v:.3f}" for v in vars(camera).values())
        for frame in chain([first], frames):
            if first.people is not None:
                skeletons.append(Frame(frame.t - first.t, people=frame.people))
            for name, video in videos.items():
                video.add(frame.t - first.t, getattr(frame, name))


class _VideoFile:
    def __init__(self, files: ExitStack, path: Path, like: Picture | Depth) -> None:
        self.container = files.enter_context(
            av.open(f"file:{path}", "w", format="matroska", container_options=_UNBUFFERED)
        )
        self._blank, self._pts = np.zeros_like(like), -1
        self._format = "rgb24" if like.ndim == 3 else "gray16le" if like.dtype == np.uint16 else "gray"
        self._stream = self.container.add_stream("ffv1", rate=30)
        encoder = self._stream.codec_context
        encoder.height, encoder.width = like.shape[:2]
        encoder.pix_fmt = "bgr0" if like.ndim == 3 else self._format
        encoder.thread_count = 2
        encoder.time_base = _TICK_S

    def add(self, t: float, pixels: Picture | Depth | None) -> None:
        frame = av.VideoFrame.from_ndarray(self._blank if pixels is None else pixels, format=self._format)
        frame.pts = self._pts = max(round(t / _TICK_S), self._pts + 1)
        frame.time_base = _TICK_S
        self.container.mux(self._stream.encode(frame))
