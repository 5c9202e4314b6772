"""What a gesture is: a name, its settings, and the demonstrations that taught it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from gestured.models.settings import Settings, check_clip_length
from gestured.sensors.errors import GesturedError
from gestured.sensors.track import Track, read_track, unpacked_size

_MAX_EXAMPLE_BYTES = 80 << 20  # unpacked: two minutes of shots, and of landmarks at 120 fps


class LibraryError(GesturedError):
    code = "library"


class Example:
    """A demonstration's source material. Features are rebuilt from it, so they may change between releases."""

    def __init__(self, track: Track) -> None:
        self.track = track

    @classmethod
    def from_bytes(cls, content: bytes) -> Example:
        """From a `.npz` track that may come from anyone."""
        return Example(_unpacked(content))

    def to_bytes(self) -> bytes:
        return self.track.to_bytes()

    @cached_property
    def nbytes(self) -> int:
        return self.track.nbytes

    @cached_property
    def id(self) -> str:
        """The same for the same content."""
        digest = hashlib.blake2b(digest_size=16)
        for array in self.track.arrays:
            digest.update(b"-" if array is None else array.tobytes())
        return digest.hexdigest()


class PackedExample(Example):
    """One from a library file, unpacked when its track is first needed. Most commands need none, nor a supervisor."""

    def __init__(self, id_: str, content: bytes, owner: str) -> None:
        self.id, self._content, self._owner = id_, content, owner
        self.nbytes = unpacked_size(content)

    @cached_property
    def track(self) -> Track:  # type: ignore[override]
        return self._read()

    def to_bytes(self) -> bytes:
        self._read()  # an export with a damaged example could not be imported
        return self._content

    def _read(self) -> Track:
        try:
            return _unpacked(self._content)
        except GesturedError as error:
            raise LibraryError(f"an example of {self._owner} is damaged, so remove that gesture: {error}") from None


def _unpacked(content: bytes) -> Track:
    track = read_track(content, _MAX_EXAMPLE_BYTES)
    check_clip_length(track.t[-1] - track.t[0])
    return track


@dataclass(frozen=True)
class Gesture:
    name: str
    settings: Settings
    examples: tuple[Example, ...]
    counterexamples: tuple[Example, ...] = ()  # movements that were taken for it, and must not be again

    @property
    def material(self) -> tuple[Example, ...]:
        return self.examples + self.counterexamples

    def summary(self) -> dict[str, Any]:
        counts = {"examples": len(self.examples), "counterexamples": len(self.counterexamples)}
        return {"name": self.name, **counts, **msgspec.structs.asdict(self.settings)}
