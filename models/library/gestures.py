"""What a gesture is: a name, its settings, and the demonstrations that taught it."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec

from gestured.models.library.settings import MAX_EXAMPLE_BYTES, MAX_FPS, Settings, check_clip_length
from gestured.sensors.errors import GesturedError, SourceError
from gestured.sensors.frames import Times
from gestured.sensors.track import Track, read_track, unpacked_size

_RATE_SLACK = 1.05  # for a clock that runs a little fast


class LibraryError(GesturedError):
    code = "library"


class Example:
    """A demonstration's source material. Features are rebuilt from it, so they may change between releases."""

    def __init__(self, track: Track) -> None:
        self.track = track

    @cached_property
    def content(self) -> bytes:
        """As a `.npz` file. It is read back first, so that nothing is stored that could not be read or imported."""
        content = self.track.to_bytes()
        checked_track(content)
        return content

    @cached_property
    def damage(self) -> str | None:
        """Why its track cannot be read."""
        return None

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

    def release(self) -> None:
        """Free the memory of a track that can be unpacked again."""


class PackedExample(Example):
    """One from a library or an export, unpacked when its track is first needed. Most commands need none."""

    def __init__(self, id_: str, content: bytes) -> None:
        self.id, self.content = id_, content

    @classmethod
    def checked(cls, content: bytes) -> PackedExample:
        """From a `.npz` track that may come from anyone."""
        unpacked = Example(checked_track(content))
        example = cls(unpacked.id, content)
        example.nbytes, example.damage = max(example.nbytes, unpacked.nbytes), None
        return example

    @cached_property
    def track(self) -> Track:  # type: ignore[override]
        """The limits on new examples do not apply: what an earlier release stored must open."""
        return read_track(self.content)

    @cached_property
    def damage(self) -> str | None:
        try:
            _ = self.track
        except SourceError as error:
            return str(error)
        return None

    @cached_property
    def nbytes(self) -> int:
        with suppress(SourceError):  # `damage` tells. A damaged size must not make the library full.
            return max(len(self.content), min(unpacked_size(self.content), MAX_EXAMPLE_BYTES))
        return len(self.content)

    def release(self) -> None:
        vars(self).pop("track", None)


def checked_track(content: bytes) -> Track:
    """A `.npz` track that may come from anyone, if it is within the limits of an example."""

    def check_times(t: Times) -> None:
        check_clip_length(t[-1] - t[0])
        check_frame_rate(t)

    track = read_track(content, MAX_EXAMPLE_BYTES, check_times)
    if track.nbytes > MAX_EXAMPLE_BYTES:
        raise SourceError(f"the track takes more than {MAX_EXAMPLE_BYTES >> 20} MiB with all its joints")
    return track


def check_frame_rate(t: Times) -> None:
    """Over every second, so that a burst is refused too, and jitter is not."""
    frames = round(MAX_FPS * _RATE_SLACK)
    if (t[frames:] - t[:-frames] < 1).any():
        raise SourceError(f"the track has more than {MAX_FPS:,} frames a second: 't' must be in seconds")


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

    def intact(self) -> Gesture:
        if not any(example.damage for example in self.material):
            return self
        examples, counterexamples = (
            tuple(example for example in group if not example.damage) for group in (self.examples, self.counterexamples)
        )
        return replace(self, examples=examples, counterexamples=counterexamples)

    def problems(self) -> list[str]:
        has_others = any(not example.damage for example in self.examples)
        effect = "so it is not used" if has_others else f"so '{self.name}' cannot be heard"
        remedy = "import a backup with --merge, or drop it with `gestured repair`"
        found = [f"{which} of '{self.name}' is damaged, {effect}: {remedy}" for which in self._damaged()]
        return found if self.examples else [*found, f"'{self.name}' has lost its examples: enrol it again"]

    def _damaged(self) -> Iterator[str]:
        for role, group in (("example", self.examples), ("counterexample", self.counterexamples)):
            yield from (f"{role} {number}" for number, example in enumerate(group, 1) if example.damage)
