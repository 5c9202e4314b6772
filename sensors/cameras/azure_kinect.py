"""The Azure Kinect and its `.mkv` recordings, through pyk4a."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import msgspec

from gestured.sensors.errors import SourceError
from gestured.sensors.findings import Finding, library_findings, usb_devices
from gestured.sensors.frames import MAX_SIDE, Frame, Picture
from gestured.sensors.settings import Source
from gestured.sensors.timing import within

if TYPE_CHECKING:
    from gestured.sensors.cameras.depth_registration import Registration

_TIMEOUT_MS = 3000  # the first capture takes a second or two
_USB_NAMES = {"045e:097c": "Azure Kinect"}
_USB_3_MBIT_S = 5000
_NEEDS_DISPLAY = (
    "its depth engine needs a display with OpenGL 4.4, and otherwise fails with error 204. "
    "Set DISPLAY, or for the service run `gestured service install --k4a`"
)


class Settings(msgspec.Struct):
    depth_mode: Literal["nfov_2x2binned", "nfov_unbinned", "wfov_2x2binned", "wfov_unbinned"] = "nfov_2x2binned"
    color_resolution: Literal["off", "720p", "1080p", "1440p", "1536p", "2160p", "3072p"] = "720p"


def checks(root: Path = Path("/")) -> Iterator[Finding]:
    yield from library_findings("Azure Kinect SDK", _listed)
    for device in usb_devices(_USB_NAMES, root):
        yield from device.access_problems()
        if device.speed_mbit_s < _USB_3_MBIT_S:
            yield Finding(device.name, "problem", "it needs a USB 3 port")
        if not os.environ.get("DISPLAY"):
            yield Finding(device.name, "problem", _NEEDS_DISPLAY)


def _listed() -> Iterator[Finding]:
    found = serials()
    yield Finding("Azure Kinect SDK", "ok", f"{len(found)} devices can be opened")
    yield from (Finding(serial, "ok", "Azure Kinect", f"k4a:{serial}") for serial in found)


def library() -> Any:
    os.environ.setdefault("K4A_ENABLE_LOG_TO_STDOUT", "0")  # it would end up among our results
    try:
        import pyk4a
    except ImportError as error:
        raise SourceError(
            f"an Azure Kinect needs its SDK (libk4a1.4-dev, or Orbbec's wrapper) and `pip install pyk4a` ({error})"
        ) from None
    return pyk4a


def serials() -> dict[str, int]:
    """The devices that can be opened, with their numbers."""
    pyk4a, found = library(), {}
    for number in range(pyk4a.connected_device_count()):
        with suppress(pyk4a.K4AException):  # in use, perhaps as another of our sensors
            device = pyk4a.PyK4A(device_id=number)
            device.open()
            found[device.serial] = number
            device.close()
    return found


def identify(source: Source) -> Source:
    return msgspec.structs.replace(source, source=f"k4a:{_find(source.device)[0]}")


def live_frames(source: Source) -> Iterator[Frame]:
    settings = msgspec.convert(dict(source.camera_settings), Settings)
    pyk4a, has_color = library(), settings.color_resolution != "off"
    fastest = 15 if settings.depth_mode == "wfov_unbinned" or settings.color_resolution == "3072p" else 30
    config = pyk4a.Config(
        color_resolution=pyk4a.ColorResolution[f"RES_{settings.color_resolution.upper()}" if has_color else "OFF"],
        color_format=pyk4a.ImageFormat.COLOR_MJPG,
        depth_mode=pyk4a.DepthMode[settings.depth_mode.upper()],
        camera_fps=pyk4a.FPS[f"FPS_{max(fps for fps in (5, 15, 30) if fps <= min(source.fps, fastest))}"],
        synchronized_images_only=has_color,
    )
    serial, number = _find(source.device)
    device, converter = pyk4a.PyK4A(config, device_id=number), _CaptureConverter(config.color_format, has_color, True)
    try:
        device.start()
    except pyk4a.K4AException:  # which has no message
        raise SourceError(
            f"the Azure Kinect {serial} does not start. It needs USB 3 and power, and {_NEEDS_DISPLAY}"
        ) from None
    try:
        while True:
            capture = device.get_capture(timeout=_TIMEOUT_MS)
            # The SDK stamps a picture with the monotonic clock when it arrives.
            t = capture.depth_system_timestamp_nsec / 1e9 or time.monotonic()
            yield from filter(None, [converter.frame(t, capture, device.calibration)])
    except pyk4a.K4AException:
        raise SourceError(f"the Azure Kinect {serial} gives no frames: it was unplugged, or lost power") from None


class AzureKinectRecording:
    def __init__(self, path: Path, span: tuple[float, float]) -> None:
        self._path, self.span = path, span
        next(self.frames(), None)

    def frames(self, start: float | None = None, end: float | None = None) -> Iterator[Frame]:
        pyk4a = library()
        try:
            with pyk4a.PyK4APlayback(self._path) as playback:
                modes = playback.configuration
                converter = _CaptureConverter(
                    *map(modes.get, ("color_format", "color_track_enabled", "depth_track_enabled"))
                )
                for t, capture in within(_captures(playback), start, end):
                    yield from filter(None, [converter.frame(t, capture, playback.calibration)])
        except pyk4a.K4AException:
            raise SourceError(f"{self._path} is a damaged Azure Kinect recording, or has no calibration") from None


def _captures(playback: Any) -> Iterator[tuple[float, Any]]:
    origin = None
    with suppress(EOFError):
        while True:
            capture = playback.get_next_capture()
            stamp = capture.depth_timestamp_usec if capture.color is None else capture.color_timestamp_usec
            origin = stamp if origin is None else origin
            yield (stamp - origin) / 1e6, capture


def _find(serial: str) -> tuple[str, int]:
    for found in serials().items():
        if serial in ("", found[0]):
            return found
    name = f"Azure Kinect {serial}".rstrip()
    raise SourceError(f"no {name} can be opened: it is unplugged or in use, or `gestured doctor` says why")


class _CaptureConverter:
    def __init__(self, color_format: int, has_color: bool, has_depth: bool) -> None:
        self._format, self._has_color, self._has_depth = color_format, has_color, has_depth
        self._registration: Registration | None = None

    def frame(self, t: float, capture: Any, calibration: Any) -> Frame | None:
        """None for a capture that lacks one of its pictures, as the first few do."""
        import cv2

        from gestured.sensors.cameras.depth_registration import Registration, intrinsics

        depth = capture.depth
        if self._has_depth and depth is None:
            return None
        if not self._has_color:
            return None if depth is None else Frame(t, None, depth.copy(), intrinsics(calibration, of_color=False))
        color = None if capture.color is None else self._rgb(capture.color)
        if color is None:
            return None
        if depth is not None:
            self._registration = self._registration or Registration(calibration, depth.shape, color.shape)
            depth = self._registration(depth)
        if (scale := min(1, MAX_SIDE / color.shape[1])) < 1:
            color = cast(Picture, cv2.resize(color, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
        return Frame(t, color, depth, intrinsics(calibration, of_color=True).scaled(scale))

    def _rgb(self, raw: Picture) -> Picture | None:
        import cv2

        # By the SDK's number for the format. 0 is JPEG.
        conversions = {1: cv2.COLOR_YUV2RGB_NV12, 2: cv2.COLOR_YUV2RGB_YUY2, 3: cv2.COLOR_BGRA2RGB}
        if self._format in conversions:
            return cast(Picture, cv2.cvtColor(raw, conversions[self._format]))
        return cast(Picture | None, cv2.imdecode(raw, cv2.IMREAD_COLOR_RGB))
