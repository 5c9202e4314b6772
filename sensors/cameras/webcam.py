"""Webcams, through OpenCV's V4L2 back end."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import msgspec

from gestured.sensors.errors import SourceError
from gestured.sensors.findings import Finding
from gestured.sensors.frames import Frame, Picture
from gestured.sensors.settings import Source

_DEVICE_NUMBERS = 128
_BUFFERS = 2  # every further one makes a frame older; with one alone, many drivers halve their rate
_RAW_PIXELS_A_SECOND = 640 * 480 * 30  # more does not fit through USB 2 uncompressed
_NO_PERMISSION = "join the group 'video' (sudo usermod -aG video $USER), and log in again"


class Settings(msgspec.Struct):
    """It has no keys of its own."""


@dataclass(frozen=True)
class Webcam:
    """`port` is where it is plugged in."""

    path: Path
    name: str
    port: str


def webcams() -> tuple[list[Webcam], list[Path]]:
    """Those that can be used, and the devices that we may not open."""
    found, forbidden = list[Webcam](), []
    for path in (Path(f"/dev/video{number}") for number in range(_DEVICE_NUMBERS)):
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


def checks() -> Iterator[Finding]:
    found, forbidden = webcams()
    for webcam in found:
        yield Finding(str(webcam.path), "ok", webcam.name, f"webcam:{stable_id(webcam, found)}")
    for path in forbidden:
        yield Finding(str(path), "problem", f"it may not be opened: {_NO_PERMISSION}")
    if not found and not forbidden:
        yield Finding("webcams", "absent", "none is plugged in")


def identify(source: Source) -> Source:
    return msgspec.structs.replace(source, source=f"webcam:{stable_id(_find(source.device), webcams()[0])}")


def live_frames(source: Source) -> Iterator[Frame]:
    import cv2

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
            raise SourceError(f"the webcam {path} may not be opened: {_NO_PERMISSION}") from None
        device = str(path)
    else:
        found, forbidden = webcams()
        exact = [webcam for webcam in found if device == f"{webcam.name}@{webcam.port}"]
        matches = exact or [webcam for webcam in found if device.casefold() in webcam.name.casefold()]
        if forbidden and not matches:
            raise SourceError(f"the webcam {forbidden[0]} may not be opened: {_NO_PERMISSION}")
    if not matches:
        raise SourceError(f"there is no webcam {device}".rstrip() + ": is it plugged in? `gestured doctor` lists them")
    if device and len({webcam.port for webcam in matches}) > 1:
        raise SourceError(f"several webcams are named '{device}': `gestured doctor` gives each one's id")
    return matches[0]


def _queried(path: Path) -> Webcam | None:
    """None also for the extra device through which a camera gives its metadata."""
    from linuxpy.video.device import Capability, read_capabilities

    try:
        descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        try:
            answer = read_capabilities(descriptor)
        finally:
            os.close(descriptor)
    except PermissionError:
        raise
    except OSError:
        return None
    # `capabilities` are the whole camera's. Newer drivers also give this device's own.
    own = answer.device_caps if answer.capabilities & Capability.DEVICE_CAPS else answer.capabilities
    name, port = (text.decode(errors="replace") for text in (answer.card, answer.bus_info))
    return Webcam(path, name, port) if own & Capability.VIDEO_CAPTURE else None
