"""What can be found out about this machine's cameras, and the cure for each known failure."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from gestured.sensors.cameras import azure_kinect as k4a
from gestured.sensors.cameras import openni, webcam
from gestured.sensors.cameras.nite import nite_folder
from gestured.sensors.errors import SourceError
from gestured.sensors.process.isolation import isolated
from gestured.sensors.settings import Source
from gestured.sensors.source import captured

_TIMEOUT_S, _MEASURED_S, _SLOW_FPS = 30, 2.0, 14
# By vendor, or by vendor and product.
_DEPTH_CAMERAS = {
    "045e:097c": "Azure Kinect",
    "045e:02ae": "Kinect v1",
    "045e:02bf": "Kinect v1",
    "1d27": "PrimeSense",
    "2bc5": "Orbbec",
}
_UDEV = "install the udev rules with `gestured service udev`, join the group 'video', and plug it in again"


@dataclass(frozen=True)
class Finding:
    """`absent` is no problem until something needs it. `source` is how to ask for a camera."""

    subject: str
    state: Literal["ok", "absent", "problem"]
    detail: str
    source: str | None = None


def cameras() -> Iterator[Finding]:
    found, forbidden = webcam.webcams()
    for each in found:
        yield Finding(str(each.path), "ok", each.name, f"webcam:{webcam.stable_id(each, found)}")
    for path in forbidden:
        yield Finding(str(path), "problem", f"it may not be opened: {webcam.NO_PERMISSION}")
    if not found and not forbidden:
        yield Finding("webcams", "absent", "none is plugged in")
    listers: dict[str, Callable[[], Iterator[Finding]]] = {
        "Azure Kinect SDK": _azure_kinects,
        "OpenNI2": _openni_devices,
    }
    for library, lister in listers.items():
        try:
            yield from isolated(library, _TIMEOUT_S, lister)
        except SourceError as error:
            yield Finding(library, "absent", str(error))
    without = "our own tracker is used. To use NiTE2, set NITE2_REDIST to its folder"
    yield Finding("NiTE2", "ok", str(place)) if (place := nite_folder()) else Finding("NiTE2", "absent", without)
    yield from usb_problems(Path("/"))


def _azure_kinects() -> Iterator[Finding]:
    serials = k4a.serials()
    yield Finding("Azure Kinect SDK", "ok", f"{len(serials)} devices can be opened")
    yield from (Finding(serial, "ok", "Azure Kinect", f"k4a:{serial}") for serial in serials)


def _openni_devices() -> Iterator[Finding]:
    devices = openni.devices()
    yield Finding("OpenNI2", "ok", f"{len(devices)} devices, with the library in {openni.folder()}")
    yield from (Finding(uri, "ok", "OpenNI device", f"openni:{name}") for uri, name in devices.items())


def usb_problems(root: Path) -> Iterator[Finding]:
    """Of the depth cameras that are plugged in, whether or not their library sees them."""
    for device in sorted(path.parent for path in root.glob("sys/bus/usb/devices/*/idVendor")):
        vendor, product, bus, number, speed = (
            (device / name).read_text().strip() for name in ("idVendor", "idProduct", "busnum", "devnum", "speed")
        )
        name = _DEPTH_CAMERAS.get(f"{vendor}:{product}") or _DEPTH_CAMERAS.get(vendor)
        cures = {
            f"it may not be opened: {_UDEV}": not os.access(root / f"dev/bus/usb/{bus:0>3}/{number:0>3}", os.W_OK),
            "it needs a USB 3 port": name == "Azure Kinect" and float(speed) < 5000,
            k4a.NEEDS_DISPLAY: name == "Azure Kinect" and not os.environ.get("DISPLAY"),
            "it needs libfreenect's OpenNI2 driver, which distributions leave out": name == "Kinect v1"
            and not any(root.glob("usr/**/OpenNI2/Drivers/libFreenectDriver*")),
        }
        yield from (Finding(name, "problem", cure) for cure, needed in cures.items() if name and needed)


def measured(source: Source) -> Finding:
    try:
        (finding,) = isolated(source.label, _TIMEOUT_S, _measure, source)
    except SourceError as error:
        return Finding(source.label, "problem", str(error))
    return finding


def _measure(source: Source) -> Iterator[Finding]:
    times: list[float] = []
    for frame in islice(captured(source), 300):
        times.append(frame.t)
        if frame.t - times[0] > _MEASURED_S:
            break
    pictures = {"colour": frame.color, "depth": frame.depth}
    gives = [f"{name} {p.shape[1]}×{p.shape[0]}" for name, p in pictures.items() if p is not None]
    gives += ["skeletons"] * (frame.people is not None) + ["intrinsics"] * (frame.intrinsics is not None)
    fps = (len(times) - 1) / max(times[-1] - times[0], 1e-9)
    detail = f"{', '.join(gives)} at {fps:.1f} fps"
    if slow := source.kind != "recording" and fps < min(_SLOW_FPS, 0.8 * source.fps):
        detail += ". That is slow: add light, since exposures grow in the dark, or ask for a smaller picture"
    yield Finding(source.label, "problem" if slow else "ok", detail)
