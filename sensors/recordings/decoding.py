"""FFmpeg's frames as arrays: upright as a player shows them, and no larger or more than gestures need."""

from typing import cast

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from gestured.sensors.frames import MAX_SIDE, Depth, Picture
from gestured.sensors.timing import RateLimiter

_MAX_RATE_HZ = 32  # a little above 30, so that no frame of an ordinary video is lost


def video_rate_limiter() -> RateLimiter:
    return RateLimiter(_MAX_RATE_HZ, slack=0.5)


def scale(frame: av.VideoFrame) -> float:
    return min(1.0, MAX_SIDE / max(frame.width, frame.height))


class Converter:
    """For one stream. A frame's own methods would set up a scaler, with a pool of threads, anew each time."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()

    def color(self, frame: av.VideoFrame) -> Picture:
        return cast(Picture, self._converted(frame, "rgb24", scale(frame)))

    def depth(self, frame: av.VideoFrame) -> Depth:
        return self._converted(frame, "gray16le" if frame.format.components[0].bits > 8 else "gray", 1)

    def _converted(self, frame: av.VideoFrame, pixels: str, factor: float) -> Depth:
        size = round(frame.width * factor), round(frame.height * factor)
        array = self._scaler.reformat(frame, *size, pixels, interpolation="AREA", threads=1).to_ndarray()
        turns = round(frame.rotation / 90)
        return cast(Depth, np.ascontiguousarray(np.rot90(array, turns) if turns else array))
