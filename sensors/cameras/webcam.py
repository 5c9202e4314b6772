"""Webcams, through OpenCV's V4L2 back end."""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2
import msgspec

from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame, Picture
from gestured.sensors.settings import Source

_CAPABILITY = struct.Struct("16s32s32sIII12x")
_VIDIOC_QUERYCAP, _CAPTURES_VIDEO, _HAS_DEVICE_CAPS = 0x80685600, 0x1, 0x80000000
_NUMBERS = 128
_BUFFERS = 2  # every further one makes a frame older; with one alone, many drivers halve their rate
_RAW_PIXELS_A_SECOND = 640 * 480 * 30  # more does not fit through USB 2 uncompressed
NO_PERMISSION = "join the group 'video' (sudo usermod -aG video $USER), and log in again"


@dataclass(frozen=True)
class Webcam:
    """`port` is where it is plugged in."""

    path: Path
    name: str
    port: str


def webcams() -> tuple[list[Webcam], list[Path]]:
    """Those that can be used, and the devices that we may not open."""
    found, forbidden = list[Webcam](), []
    for path in (Path(f"/dev/video{number}") for number in range(_NUMBERS)):
        try:
            found += filter(None, [_queried(path)])
        except PermissionError:
            forbidden.append(path)
    return found, forbidden


def stable_id(webcam: Webcam, others: list[Webcam]) -> str:
    """By serial number, unless there is a second of its make, which may well have the same. Then by its port."""
    links = (link for link in sorted(Path("/dev/v4l/by-id").glob("*")) if link.resolve() == webcam.path.resolve())
    has_twin = any(other.name == webcam.name and other.port != webcam.port for other in others)
    return str((None if has_twin else next(links, None)) or f"{webcam.name}@{webcam.port}")


def identify(source: Source) -> Source:
    return msgspec.structs.replace(source, source=f"webcam:{stable_id(_find(source.device), webcams()[0])}")


def live_frames(source: Source) -> Iterator[Frame]:
    path = _find(source.device).path
    capture = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
    try:
        if source.width * source.height * source.fps > _RAW_PIXELS_A_SECOND:
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        wanted = source.width, source.height, source.fps, _BUFFERS
        settings = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS, cv2.CAP_PROP_BUFFERSIZE
        for setting, value in zip(settings, wanted, strict=True):
            capture.set(setting, value)
        width, height, fps = (round(capture.get(setting)) for setting in settings[:3])  # set() says yes to anything
        if capture.isOpened() and (width, height, fps) != wanted[:3]:
            print("asked for {}×{} at {} fps, and got {}×{} at {}".format(*wanted[:3], width, height, fps), flush=True)
        while capture.grab():
            t = time.monotonic()
            decoded, pixels = capture.retrieve()
            if decoded:
                yield Frame(t, cast(Picture, cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)))
        raise SourceError(f"the webcam {path} gives no frames: it was unplugged, or another program is using it")
    finally:
        capture.release()


def _find(device: str) -> Webcam:
    """By number, by path, by stable id, or by a part of its name. With none, the first."""
    if device.isdecimal() or device.startswith("/"):
        path = Path(f"/dev/video{device}" if device.isdecimal() else device)
        try:
            matches = list(filter(None, [_queried(path)]))
        except PermissionError:
            raise SourceError(f"the webcam {path} may not be opened: {NO_PERMISSION}") from None
        device = str(path)
    else:
        found, forbidden = webcams()
        exact = [webcam for webcam in found if device == f"{webcam.name}@{webcam.port}"]
        matches = exact or [webcam for webcam in found if device.casefold() in webcam.name.casefold()]
        if forbidden and not matches:
            raise SourceError(f"the webcam {forbidden[0]} may not be opened: {NO_PERMISSION}")
    if not matches:
        raise SourceError(f"there is no webcam {device}".rstrip() + ": is it plugged in? `gestured doctor` lists them")
    if device and len({webcam.port for webcam in matches}) > 1:
        raise SourceError(f"several webcams are named '{device}': `gestured doctor` gives each one's id")
    return matches[0]


def _queried(path: Path) -> Webcam | None:
    """None also for the extra device through which a camera gives its metadata."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        try:
            answer = fcntl.ioctl(descriptor, _VIDIOC_QUERYCAP, bytes(_CAPABILITY.size))
        finally:
            os.close(descriptor)
    except PermissionError:
        raise
    except OSError:
        return None
    _, name, port, _, overall, own = _CAPABILITY.unpack(answer)
    name, port = (text.partition(b"\0")[0].decode(errors="replace") for text in (name, port))
    return Webcam(path, name, port) if (own if overall & _HAS_DEVICE_CAPS else overall) & _CAPTURES_VIDEO else None
