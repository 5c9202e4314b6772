"""What a gesture is: a name, its settings, and the demonstrations that taught it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from gestured.models.settings import Settings, check_clip_length
from gestured.sensors.track import Track, read_track

_MAX_EXAMPLE_BYTES = 80 << 20  # unpacked: two minutes of shots, and of landmarks at 120 fps


@dataclass(frozen=True, eq=False)
class Example:
    """A demonstration's source material. Features are rebuilt from it, so they may change between releases."""

    track: Track

    @classmethod
    def from_bytes(cls, content: bytes) -> "Example":
        """From a `.npz` track that may come from anyone."""
        track = read_track(content, _MAX_EXAMPLE_BYTES)
        check_clip_length(track.t[-1] - track.t[0])
        return cls(track)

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
