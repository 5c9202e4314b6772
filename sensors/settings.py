"""A source as users name and set it. Light enough for every command to import."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from gestured.sensors import addresses
from gestured.sensors.paths import located_path
from gestured.sensors.registry import CAMERAS, DEVICES

Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")]
_Pixels = Annotated[int, msgspec.Meta(ge=64, le=4096)]


class Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`source` names a camera as in `CAMERAS`, or is a recording's path.

    mirror: the source gives a mirror image. rotation: the degrees by which to turn its pictures clockwise.
    width, height, fps: what to ask a camera for. camera_settings: the keys that only some kind of camera has.
    """

    source: Text
    name: Text | None = None
    depth: Text | None = None
    loop: bool = False
    mirror: bool = False
    rotation: Literal[0, 90, 180, 270] = 0
    width: _Pixels = 640
    height: _Pixels = 480
    fps: Annotated[int, msgspec.Meta(ge=5, le=120)] = 30
    camera_settings: tuple[tuple[str, Any], ...] = ()

    @property
    def kind(self) -> str:
        if addresses.SCHEME.match(self.source):
            return "stream"
        prefix = self.source.partition(":")[0].lower()
        return prefix if prefix in DEVICES else "recording"

    @property
    def device(self) -> str:
        return self.source.partition(":")[2]

    @property
    def is_track(self) -> bool:
        return self.kind == "recording" and Path(self.source).suffix.lower() == ".npz"

    @property
    def label(self) -> str:
        """Its name in events and messages, which never shows a stream's password."""
        if self.name or self.kind == "recording":
            return self.name or Path(self.source).stem
        if self.kind == "stream":
            address = addresses.parsed(self.source)
            return address.host.replace("[", "").replace("]", "") if address.is_sure else "stream"
        return f"{self.kind}{Path(self.device).name or 0}"

    def located(self, folder: Path) -> Source:
        """With paths that start at this folder, and mean the same in any working directory.

        Raises `BadAddress` for a mistyped address, which later messages would show as a file's or a device's name.
        """
        if self.kind == "stream":
            addresses.parsed(self.source)
        elif self.kind != "recording" and addresses.is_like_address(self.device):
            raise addresses.BadAddress
        source = _located_file(self.source, folder) if self.kind == "recording" else self.source
        return msgspec.structs.replace(self, source=source, depth=self.depth and _located_file(self.depth, folder))


def with_camera_settings(table: dict[str, Any]) -> dict[str, Any]:
    """A `[[sensors]]` table, with the cameras' own keys checked and gathered in `camera_settings`.

    Any camera's key may stand in any table, so that changing `source` is enough to change the camera.
    """
    common = {key: table[key] for key in Source.__struct_fields__ if key in table and key != "camera_settings"}
    if own := {key: value for key, value in table.items() if key not in common}:
        classes = [kind.load().Settings for kind in CAMERAS.values()]
        if unknown := own.keys() - {key for settings in classes for key in settings.__struct_fields__}:
            raise ValueError(f"a table in `sensors` has the unknown key `{min(unknown)}`")
        for settings in classes:
            msgspec.convert(own, settings)
    return common | {"camera_settings": tuple(own.items())}


def _located_file(name: str, folder: Path) -> str:
    path = located_path(name, folder)
    if addresses.is_like_address(name) and not path.exists():
        raise addresses.BadAddress
    return str(path)
