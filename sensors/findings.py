"""The results of `gestured doctor`, and the checks that several cameras share."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gestured.sensors.errors import SourceError
from gestured.sensors.process.isolation import isolated

CHECK_TIMEOUT_S = 30


@dataclass(frozen=True)
class Finding:
    """`absent` is no problem until something needs it. `source` is how to ask for a camera."""

    subject: str
    state: Literal["ok", "absent", "problem"]
    detail: str
    source: str | None = None


@dataclass(frozen=True)
class UsbDevice:
    name: str
    speed_mbit_s: float
    node: Path

    def access_problems(self) -> Iterator[Finding]:
        if not os.access(self.node, os.W_OK):
            cure = "install the udev rules with `gestured service udev`, join the group 'video', and plug it in again"
            yield Finding(self.name, "problem", f"it may not be opened: {cure}")


def usb_devices(names: Mapping[str, str], root: Path) -> Iterator[UsbDevice]:
    """Those that are plugged in, whether or not their library sees them. names: by `vendor` or `vendor:product`."""
    for device in sorted(path.parent for path in root.glob("sys/bus/usb/devices/*/idVendor")):
        vendor, product, bus, number, speed = (
            (device / name).read_text().strip() for name in ("idVendor", "idProduct", "busnum", "devnum", "speed")
        )
        if name := names.get(f"{vendor}:{product}") or names.get(vendor):
            yield UsbDevice(name, float(speed), root / f"dev/bus/usb/{bus:0>3}/{number:0>3}")


def library_findings(library: str, list_devices: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    """Runs a vendor's library in a child process."""
    try:
        yield from isolated(library, CHECK_TIMEOUT_S, list_devices)
    except SourceError as error:
        yield Finding(library, "absent", str(error))
