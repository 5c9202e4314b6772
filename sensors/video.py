"""Ordinary video files, with their depth where a second file holds it."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Depth, Frame, Picture

MAX_SIDE = 1280  # enough for the hands of someone four metres away; more only costs time
MIN_INTERVAL_S = 1 / 32  # gestures need no more than 30 fps
_FALLBACK_FPS = 30.0


class Video:
    """A video, upright as a player shows it. Its time starts at 0."""

    def __init__(self, path: Path, depth: Path | None = None) -> None:
        self._path = path
        self._depth = depth or min(path.parent.glob(f"{glob.escape(path.stem)}.depth.*"), default=None)
        self.span = 0.0, _checked_duration(path)
        if self._depth:
            _checked_duration(self._depth)

    def frames(self, start: float | None = None, end: float | None = None) -> Iterator[Frame]:
        depths = (frame for _, frame in _decode(self._depth)) if self._depth else repeat(None)
        due = -np.inf
        for t, color in _decode(self._path):
            depth = next(depths, None)
            if end is not None and t > end + 1e-4:
                return
            if t >= due and (start is None or t >= start - 1e-4):
                # Due times keep to a grid, so that 50 fps is thinned to 32 and not to 25.
                due = max(due, t - MIN_INTERVAL_S / 2) + MIN_INTERVAL_S
                yield Frame(t, _picture(color), None if depth is None else _depth(depth))


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        # A playlist in a video's clothes must not reach the network.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}, metadata_errors="replace") as container:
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
            if packet.size and packet.stream.index == video.index:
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
            t = number * interval_s if frame.pts is None else frame.time
            origin = t if origin is None else origin
            yield t - origin, frame


def _picture(frame: av.VideoFrame) -> Picture:
    scale = min(1.0, MAX_SIDE / max(frame.width, frame.height))
    width, height = round(frame.width * scale), round(frame.height * scale)
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
    return cast(Picture, np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90))))


def _depth(frame: av.VideoFrame) -> Depth:
    pixels = frame.to_ndarray(format="gray16le" if frame.format.components[0].bits > 8 else "gray")
    return cast(Depth, np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90))))
