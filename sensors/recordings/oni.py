"""OpenNI's `.oni` recordings."""

import struct
from collections.abc import Iterator
from pathlib import Path

from gestured.sensors.cameras import openni
from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame
from gestured.sensors.process.isolation import isolated
from gestured.sensors.timing import within

_TIMEOUT_S = 10
_HEADER_BYTES = 24
_RECORD = struct.Struct("<4sIIII")  # its mark, type and stream, and the sizes of its fields and of its payload
_FRAME_FIELDS = struct.Struct("<QI")  # the last of them: microseconds, and the frame's number
_FRAME, _END = 10, 11


class OniRecording:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        stamps = _frame_stamps(path)
        self.span = 0.0, (max(stamps) - min(stamps)) / 1e6
        openni.folder()

    def frames(self, start: float | None = None, end: float | None = None) -> Iterator[Frame]:
        frames = isolated(str(self._path), _TIMEOUT_S, openni.file_frames, self._path)
        return (frame for _, frame in within(((frame.t, frame) for frame in frames), start, end))


def _frame_stamps(path: Path) -> list[int]:
    """Walk the records: OpenNI would play a file that was cut short, and then wait for ever."""
    stamps: list[int] = []
    with path.open("rb") as file:
        if file.read(_HEADER_BYTES)[:4] != b"NI10":
            raise SourceError(f"{path} is empty, or is no OpenNI recording")
        try:
            while (record := _RECORD.unpack(file.read(_RECORD.size)))[1] != _END:
                mark, kind, _, fields_size, payload_size = record
                if mark != b"NIR\0" or not _RECORD.size <= fields_size < 1 << 20:
                    raise SourceError(f"{path} is damaged after {len(stamps)} pictures")
                fields = file.read(fields_size - _RECORD.size)
                if kind == _FRAME:
                    stamps.append(_FRAME_FIELDS.unpack(fields[-_FRAME_FIELDS.size :])[0])
                file.seek(payload_size, 1)
        except struct.error:
            raise SourceError(f"{path} is cut short: it ends after {len(stamps)} pictures") from None
    if not stamps:
        raise SourceError(f"{path} holds no frames")
    return stamps
