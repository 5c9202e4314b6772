"""A gesture's name and settings, with the rules for them. Light enough for every client to import."""

import heapq
import unicodedata
from collections.abc import Collection
from typing import Annotated, Any, Literal

import msgspec

from gestured.sensors.errors import GesturedError

Kind = Literal["motion", "pose"]
Conflict = Literal["refuse", "merge", "replace"]  # what an import does with a name that is taken
Sensitivity = Annotated[float, msgspec.Meta(ge=0.25, le=2.0)]  # multiplies the threshold
MAX_NAME_LENGTH = 64
MAX_TAKE_S = 15.0
MAX_CLIP_S = 120.0  # of one gesture, with whatever rest surrounds it
MAX_FPS = 1000  # well above motion capture, the fastest source of landmarks
LIMITS = {"gestures": 10_000, "examples": 50_000, "bytes of demonstrations": 1 << 30}  # of a library
MAX_EXAMPLE_BYTES = 80 << 20  # unpacked: two minutes of crops, and of landmarks at 120 fps


class BadName(GesturedError, ValueError):
    code = "bad_name"


class BadRequest(GesturedError, ValueError):
    code = "bad_request"


class EnrollmentError(GesturedError):
    """A take cannot be used. `code` is `nobody_seen`, `no_gesture` or `too_long`, or live also `cancelled`."""

    def __init__(self, message: str, code: str = "no_gesture") -> None:
        super().__init__(message)
        self.code = code

    @classmethod
    def nobody_seen(cls) -> EnrollmentError:
        return cls("nobody was seen: face the camera, with head, shoulders and arms in view", "nobody_seen")

    @classmethod
    def too_long(cls) -> EnrollmentError:
        return cls(
            f"the movement is longer than {MAX_TAKE_S:.0f} s: show the gesture once, then keep still", "too_long"
        )

    @classmethod
    def no_gesture(cls, asked: Kind | None) -> EnrollmentError:
        if asked == "pose":
            return cls("no distinct pose was seen: hold one still that is unlike plain standing or sitting")
        missing = "no movement" if asked else "neither a movement nor a distinct pose"
        return cls(f"{missing} was seen: make the gesture larger, in full view of the camera")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Kind
    enabled: bool = True
    either_hand: bool = False
    sensitivity: Sensitivity = 1.0
    priority: bool = False
    anyone: bool = False
    resume: bool = False

    def stored(self) -> dict[str, Any]:
        """Without `resume` while that is off, so that 0.2.0, which does not know it, still reads the gesture."""
        return {name: value for name, value in msgspec.structs.asdict(self).items() if name != "resume" or value}

    def changed(self, changes: dict[str, Any]) -> Settings:
        try:
            return msgspec.convert(msgspec.structs.asdict(self) | changes, Settings)
        except msgspec.ValidationError as error:
            raise BadRequest(f"{error}. The settings are {', '.join(self.__struct_fields__)}") from None


def checked_name(name: str) -> str:
    """A name becomes part of a topic, and is printed in terminals and logs."""
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise BadName(f"a gesture's name must have 1 to {MAX_NAME_LENGTH} characters, not {len(name)}")
    if "/" in name or any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in name):
        raise BadName(f"a gesture's name cannot hold '/' or control characters: {name!r}")
    return name


def listed(names: Collection[str], most: int = 10) -> str:
    """For a message, which must stay short with a dictionary too."""
    shown = ", ".join(f"'{name}'" for name in heapq.nsmallest(most, names))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def check_clip_length(seconds: float) -> None:
    if seconds > MAX_CLIP_S:
        raise EnrollmentError(
            f"the clip lasts {seconds:.0f} s, and a gesture may not be longer than {MAX_TAKE_S:.0f} s: "
            f"give a start and an end at most {MAX_CLIP_S:.0f} s apart",
            "too_long",
        )
