"""The kinds of camera. Each one's module is imported only when it is needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    import msgspec

    from gestured.sensors.findings import Finding
    from gestured.sensors.frames import Frame
    from gestured.sensors.settings import Source


class Camera(Protocol):
    """What a camera's module has. It imports its vendor's library, OpenCV and numba inside its functions only."""

    Settings: type[msgspec.Struct]
    """Its own keys in a `[[sensors]]` table."""

    def identify(self, source: Source) -> Source:
        """The same camera, named so that no other can take its place."""

    def live_frames(self, source: Source) -> Iterator[Frame]:
        """Stamped with the monotonic clock. Ends only by raising `SourceError`."""

    def checks(self) -> Iterator[Finding]:
        """For `gestured doctor`: the cameras of this kind, and whatever keeps one from working."""


@dataclass(frozen=True)
class CameraKind:
    """module: in cameras/. usage: for `--help`. timeout_s: after this long without a frame, it is opened again."""

    module: str
    usage: str
    timeout_s: float | None = None

    def load(self) -> Camera:
        return cast(Camera, import_module(f"gestured.sensors.cameras.{self.module}"))


# By the prefix of a source. A URL has none, and is a "stream".
CAMERAS = {
    "webcam": CameraKind("webcam", "webcam[:id]"),
    "k4a": CameraKind("azure_kinect", "k4a[:serial]"),
    "openni": CameraKind("openni", "openni[:uri]"),
    "stream": CameraKind("network", "a stream's URL", timeout_s=2.5),  # just beyond FFmpeg's, which names the cause
}
DEVICES = CAMERAS.keys() - {"stream"}
