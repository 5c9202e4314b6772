"""OpenNI2 devices, such as the first Kinect and the Xtion. It changes the working directory: use a process for it."""

import ctypes
import math
import os
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from gestured.sensors.cameras.nite import Skeletons, nite_folder
from gestured.sensors.errors import SourceError
from gestured.sensors.findings import Finding, library_findings, usb_devices
from gestured.sensors.frames import Frame, Intrinsics
from gestured.sensors.settings import Source

_TIMEOUT_S = 2.0
_USUAL_FOV = math.radians(58)
_MILLIMETRES, _TENTHS, _RGB = 100, 101, 200  # OpenNI's pixel formats
_USB_NAMES = {"045e:02ae": "Kinect v1", "045e:02bf": "Kinect v1", "1d27": "PrimeSense", "2bc5": "Orbbec"}
_OPEN: list[Any] = []  # never closed, which often crashes: they go with the process


class Settings(msgspec.Struct):
    """It has no keys of its own."""


def checks(root: Path = Path("/")) -> Iterator[Finding]:
    yield from library_findings("OpenNI2", _listed)
    without = "our own tracker is used. To use NiTE2, set NITE2_REDIST to its folder"
    yield Finding("NiTE2", "ok", str(place)) if (place := nite_folder()) else Finding("NiTE2", "absent", without)
    for device in usb_devices(_USB_NAMES, root):
        yield from device.access_problems()
        if device.name == "Kinect v1" and not any(root.glob("usr/**/OpenNI2/Drivers/libFreenectDriver*")):
            yield Finding(
                device.name, "problem", "it needs libfreenect's OpenNI2 driver, which distributions leave out"
            )


def _listed() -> Iterator[Finding]:
    found = devices()
    yield Finding("OpenNI2", "ok", f"{len(found)} devices, with the library in {folder()}")
    yield from (Finding(uri, "ok", "OpenNI device", f"openni:{name}") for uri, name in found.items())


def folder() -> Path:
    """The library's. Never the working directory, where the binding would look too."""
    named = os.environ.get("OPENNI2_REDIST")
    places = (
        [named]
        if named
        else [f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}", "/usr/local/lib", "/usr/lib", "/usr/lib64"]
    )
    found = next((Path(place) for place in places if Path(place, "libOpenNI2.so").exists()), None)
    if found is None or find_spec("openni") is None:
        raise SourceError(
            "OpenNI2 is not installed: `apt install libopenni2-dev` (or set OPENNI2_REDIST), and `pip install openni`"
        )
    return found


def devices() -> dict[str, str]:
    """Their names, by URI."""
    with _library("OpenNI2") as openni2:
        return {os.fsdecode(uri): _name(openni2, uri) for uri in openni2.Device.enumerate_uris() if b"Dummy" not in uri}


def identify(source: Source) -> Source:
    """By serial number where it has one, because a URI changes with every plugging-in."""
    uri = _find(source.device)
    with _library(f"the OpenNI device {uri}") as openni2:
        return msgspec.structs.replace(source, source=f"openni:{_name(openni2, os.fsencode(uri))}")


def live_frames(source: Source) -> Iterator[Frame]:
    uri = _find(source.device)
    with _library(f"the OpenNI device {uri}") as openni2:
        device = openni2.Device(os.fsencode(uri))
        streams = _streams(device)
        for stream, pixels in zip(streams, (_MILLIMETRES, _RGB), strict=False):
            with suppress(openni2.OpenNIError):  # then it keeps its own mode, which each frame tells
                stream.configure_mode(source.width, source.height, source.fps, pixels)
        if streams[1:] and device.is_image_registration_mode_supported(openni2.IMAGE_REGISTRATION_DEPTH_TO_COLOR):
            device.set_image_registration_mode(openni2.IMAGE_REGISTRATION_DEPTH_TO_COLOR)
            with suppress(openni2.OpenNIError):
                device.set_depth_color_sync_enabled(True)
        for frame in _frames(openni2, device, streams, math.inf):
            yield replace(frame, t=time.monotonic())
    raise SourceError(f"the OpenNI device {uri} gives no frames: it was unplugged")


def file_frames(path: Path) -> Iterator[Frame]:
    with _library(str(path)) as openni2:
        device = openni2.Device.open_file(bytes(path))
        device.playback.repeat, device.playback.speed = False, -1.0  # step by step; the integer would become NaN
        streams, origin = _streams(device), None
        for frame in _frames(openni2, device, streams, sum(stream.get_number_of_frames() for stream in streams)):
            origin = frame.t if origin is None else origin
            yield replace(frame, t=frame.t - origin)


@contextmanager
def _library(what: str) -> Iterator[Any]:
    place = str(folder())
    _repair_enums()
    from openni import openni2

    try:
        openni2.initialize(place)
        yield openni2
    except openni2.InitializationError as error:
        raise SourceError(" ".join(str(error).split())) from None
    except openni2.OpenNIError as error:
        raise SourceError(f"cannot read {what}: {' '.join(os.fsdecode(error.args[1]).split()) or error.code}") from None


def _repair_enums() -> None:
    """Let the binding be imported. Its metaclass makes an enum's members in `__new__`, before ctypes has finished the
    class, which is an error since Python 3.13. Here `__init__` makes them."""
    from openni.utils import CEnumMeta

    def add_members(enum: Any, *definition: Any) -> None:
        super(CEnumMeta, enum).__init__(*definition)
        values = {name: getattr(enum, name) for name in enum._names_ if not name.startswith("_")}
        enum._names_, enum._values_ = values, {value: name for name, value in values.items()}
        for name, value in values.items():
            setattr(enum, name, enum(value))

    if "__new__" in vars(CEnumMeta):
        del CEnumMeta.__new__
        CEnumMeta.__init__ = add_members


def _name(openni2: Any, uri: bytes) -> str:
    """Its serial number, or else its make, which is the start of its URI."""
    with suppress(openni2.OpenNIError), openni2.Device(uri) as device:
        serial = device.get_property(openni2.c_api.ONI_DEVICE_PROPERTY_SERIAL_NUMBER, ctypes.c_char * 256).value
        if serial.strip(b"0"):
            return os.fsdecode(serial)
    return os.fsdecode(uri).partition("@")[0]


def _find(wanted: str) -> str:
    matches = [uri for uri, name in devices().items() if wanted in ("", uri, name)]
    if not matches:
        raise SourceError(f"there is no OpenNI device {wanted}".rstrip() + ": `gestured doctor` says what is missing")
    if wanted and len(matches) > 1:
        raise SourceError(f"several OpenNI devices are '{wanted}', and have no serial number to tell them apart by")
    return matches[0]


def _streams(device: Any) -> list[Any]:
    """Depth, and colour if it has any."""
    streams = [stream for stream in (device.create_depth_stream(), device.create_color_stream()) if stream is not None]
    _OPEN.extend([device, *streams])
    if not streams or streams[0].video_mode.pixelFormat.value not in (_MILLIMETRES, _TENTHS):
        raise SourceError(f"{os.fsdecode(device.uri)} has no depth in millimetres")
    return streams


def _frames(openni2: Any, device: Any, streams: list[Any], total: float) -> Iterator[Frame]:
    """Each depth picture with the colour nearest in time, until `total` pictures are read or none comes."""
    mirrored = [stream.get_mirroring_enabled() for stream in streams]
    for stream in streams:
        stream.start()
    skeletons = Skeletons(device, mirrored[0]) if nite_folder() else None
    mode, fov = streams[-1].video_mode, _USUAL_FOV
    for stream in streams:
        with suppress(openni2.OpenNIError):  # old recordings have none
            fov = stream.get_horizontal_fov() or fov
    focal = mode.resolutionX / 2 / math.tan(fov / 2)
    camera = Intrinsics(focal, focal, (mode.resolutionX - 1) / 2, (mode.resolutionY - 1) / 2)
    waiting, color, color_t, count = None, None, -math.inf, 0
    while count < total and (ready := openni2.wait_for_any_stream(streams, _TIMEOUT_S)) is not None:
        with ready.read_frame() as raw:
            t, pixels, count = raw.timestamp / 1e6, _pixels(raw, mirrored[streams.index(ready)]), count + 1
        if ready is streams[0]:
            if waiting and color is not None:  # its colour never came
                yield replace(waiting, color=color)
            waiting = Frame(t, None, pixels, camera, skeletons.read() if skeletons else None)
        else:
            color, color_t = pixels, t
        if waiting and (len(streams) == 1 or color_t > waiting.t - 0.5 / max(mode.fps, 1)):
            yield replace(waiting, color=color)
            waiting = None


def _pixels(raw: Any, mirrored: bool) -> Any:
    """A copy, because the buffer is used again."""
    import cv2

    # By OpenNI's pixel format: the conversion, and the bytes of a pixel.
    to_rgb = {201: (cv2.COLOR_YUV2RGB_UYVY, 2), 202: (cv2.COLOR_GRAY2RGB, 1), 205: (cv2.COLOR_YUV2RGB_YUYV, 2)}
    kind, data = raw.videoMode.pixelFormat.value, np.frombuffer(raw.get_buffer_as_uint8(), np.uint8)
    pixels: NDArray[Any]
    if kind in (_MILLIMETRES, _TENTHS):
        pixels = data.view(np.uint16).reshape(raw.height, -1)[:, : raw.width] // np.uint16(10 if kind == _TENTHS else 1)
    elif kind == _RGB:
        pixels = data.reshape(raw.height, -1, 3)[:, : raw.width]
    elif kind in to_rgb:
        pixels = cv2.cvtColor(data.reshape(raw.height, -1, to_rgb[kind][1])[:, : raw.width], to_rgb[kind][0])
    else:
        raise SourceError(f"OpenNI's pixel format {kind} is not supported")
    return cv2.flip(pixels, 1) if mirrored else pixels.copy()
