"""Webcams, through OpenCV's V4L2 back end."""

import time
from collections.abc import Iterator
from typing import cast

import cv2

from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame, Picture

_WANTED = {
    cv2.CAP_PROP_FRAME_WIDTH: 640,
    cv2.CAP_PROP_FRAME_HEIGHT: 480,
    cv2.CAP_PROP_FPS: 30,
    # Every further buffer makes a frame older; with one alone, many drivers halve their rate.
    cv2.CAP_PROP_BUFFERSIZE: 2,
}


def webcam_frames(device: str) -> Iterator[Frame]:
    """Frames from a camera's number or device path, stamped with the monotonic clock."""
    path = f"/dev/video{device}" if device.isdecimal() else device
    capture = cv2.VideoCapture(path, cv2.CAP_V4L2)
    try:
        if not capture.isOpened():
            raise SourceError(f"cannot open the webcam {path}: is it plugged in, and are you in the group 'video'?")
        for setting, value in _WANTED.items():
            capture.set(setting, value)
        shape = int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), 3
        while capture.grab():
            t = time.monotonic()
            decoded, pixels = capture.retrieve()
            if decoded:
                # OpenCV 4.11 hands over the frames of a camera that speaks BGR itself as one long row.
                yield Frame(t, cast(Picture, cv2.cvtColor(pixels.reshape(shape), cv2.COLOR_BGR2RGB)))
        raise SourceError(f"the webcam {path} gives no frames: it was unplugged, or another program is using it")
    finally:
        capture.release()
