"""Tracked frames, kept so that a video is tracked once however often it is matched."""

import pickle
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self

from gestured.sensors.files import WriteError
from gestured.sensors.frames import Frame

_PLACE = "a temporary file (TMPDIR chooses its folder)"


class FrameSpool:
    """In a file without a name, because the depth crops of a few hours would fill the memory."""

    def __enter__(self) -> Self:
        try:
            self._file = tempfile.TemporaryFile()
        except OSError as error:
            raise WriteError(_PLACE, error) from None
        self._sizes: list[int] = []
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # closing tries a failed write again
            self._file.close()

    def record(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Passes them on."""
        for frame in frames:
            try:
                self._sizes.append(self._file.write(zlib.compress(pickle.dumps(frame), level=1)))
                self._file.flush()
            except OSError as error:
                raise WriteError(_PLACE, error) from None
            yield frame

    def replay(self) -> Iterator[Frame]:
        """One replay at a time."""
        self._file.seek(0)
        for size in self._sizes:
            yield pickle.loads(zlib.decompress(self._file.read(size)))
