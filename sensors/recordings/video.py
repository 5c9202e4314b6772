"""Ordinary video files, with their depth where a second file holds it."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame, Intrinsics
from gestured.sensors.recordings.decoding import Converter, scale, video_rate_limiter
from gestured.sensors.timing import within
from gestured.sensors.track import read_track

INTRINSICS_TAG, LANDMARKS_SUFFIX = "INTRINSICS", ".landmarks.npz"
_FALLBACK_FPS = 30.0


class Video:
    """A video, upright as a player shows it. Its time starts at 0. One of 16-bit grey is depth alone."""

    def __init__(self, path: Path, depth: Path | None = None) -> None:
        self._path = path
        self._depth = depth or min(path.parent.glob(f"{glob.escape(path.stem)}.depth.*"), default=None)
        self.span = 0.0, _checked_duration(path)
        if self._depth:
            _checked_duration(self._depth)
        with _opened(path) as container:
            self.is_azure_kinect = any(
                key.startswith("K4A_") for part in (container, *container.streams) for key in part.metadata
            )
            self._intrinsics = _intrinsics(container.metadata.get(INTRINSICS_TAG, ""))
        landmarks = path.with_suffix(LANDMARKS_SUFFIX)
        self._landmarks = read_track(landmarks) if landmarks.is_file() else None

    def frames(self, start: float | None = None, end: float | None = None) -> Iterator[Frame]:
        depths = (frame for _, frame in _decode(self._depth)) if self._depth else repeat(None)
        people = (frame.people for frame in self._landmarks.frames()) if self._landmarks else repeat(None)
        # The companions are paired by frame number, so they are read along from the start.
        paired = ((t, (frame, next(depths, None), next(people, None))) for t, frame in _decode(self._path))
        limiter, first, second = video_rate_limiter(), Converter(), Converter()
        for t, (frame, depth, seen) in within(paired, start, end):
            if not limiter.accepts(t):
                continue
            if frame.format.name.startswith("gray16"):
                yield Frame(t, None, first.depth(frame), self._intrinsics, seen)
            else:
                camera = self._intrinsics and self._intrinsics.scaled(scale(frame))
                yield Frame(t, first.color(frame), None if depth is None else second.depth(depth), camera, seen)


def _intrinsics(tag: str) -> Intrinsics | None:
    numbers = re.fullmatch(" ".join([r"([1-9]\d{0,4}\.\d+)"] * 4), tag)
    return Intrinsics(*map(float, numbers.groups())) if numbers else None


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        # A playlist in a video's clothes must not reach the network.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            if not container.streams.video:
                raise SourceError(f"{path} holds no video")
            yield container
    except av.FFmpegError as error:
        raise SourceError(f"{path} is damaged or is no video ({error.strerror})") from None


def _checked_duration(path: Path) -> float:
    """Walk the packets without decoding: a file that was cut short fails now, not after half of it was acted on."""
    with _opened(path) as container:
        video = container.streams.video[0]
        count, first, last, reach = 0, np.inf, -np.inf, 0.0
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            t = 0.0 if stamp is None else float(stamp * packet.time_base)
            reach = max(reach, t + float((packet.duration or 0) * packet.time_base))
            if packet.size and packet.stream_index == video.index:
                count += 1
                if not packet.is_discard:
                    first, last = min(first, t), max(last, t)
        fps = float(video.average_rate or _FALLBACK_FPS)
        promised_s = video.frames / fps if video.frames else (container.duration or 0) / av.time_base
        if count == 0:
            raise SourceError(f"{path} holds no frames")
        if (count < video.frames or not video.frames) and reach < promised_s - 0.5:
            raise SourceError(f"{path} is cut short: it ends after {reach:.1f} s of {promised_s:.1f} s")
        return float(last - first) or (count - 1) / fps


def _decode(path: Path) -> Iterator[tuple[float, av.VideoFrame]]:
    with _opened(path) as container:
        video = container.streams.video[0]
        interval_s = 1 / float(video.average_rate or _FALLBACK_FPS)
        origin = None
        for number, frame in enumerate(container.decode(video)):
            t = number * interval_s if frame.time is None else frame.time
            origin = t if origin is None else origin
            yield t - origin, frame
