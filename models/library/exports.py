"""Gestures as one JSON document, for export and import."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec

from gestured.models.library.gestures import Example, Gesture, PackedExample
from gestured.models.library.settings import LIMITS, Settings, checked_name
from gestured.sensors.errors import GesturedError

FORMAT_VERSION = 1
_MAX_GESTURES, _MAX_EXAMPLES, _MAX_UNPACKED_BYTES = LIMITS.values()
_MAX_VALUES = 1_000_000  # a full library has fewer. Counting commas refuses a huge one before it is decoded.


class BadExport(GesturedError):
    code = "bad_export"


class _Example(msgspec.Struct, forbid_unknown_fields=True):
    track: bytes


class _Gesture(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    settings: Settings
    examples: Annotated[list[_Example], msgspec.Meta(min_length=1)]
    counterexamples: list[_Example] = []


class _Header(msgspec.Struct):
    format: Literal["gestured"]
    version: int


class _Document(_Header, forbid_unknown_fields=True):
    gestures: Annotated[list[_Gesture], msgspec.Meta(max_length=_MAX_GESTURES)]


def exported(gestures: Iterable[Gesture]) -> Any:
    """Plain dictionaries, lists and strings. The gestures must be intact, or it could not be imported."""

    def packed(examples: Iterable[Example]) -> list[_Example]:
        return [_Example(example.content) for example in examples]

    def entry(gesture: Gesture) -> Any:
        whole = _Gesture(gesture.name, gesture.settings, packed(gesture.examples), packed(gesture.counterexamples))
        return msgspec.to_builtins(whole) | {"settings": gesture.settings.stored()}

    return msgspec.to_builtins(_Header("gestured", FORMAT_VERSION)) | {"gestures": list(map(entry, gestures))}


def imported(document: Any) -> list[Gesture]:
    """The reverse of `exported`, for a document or its JSON, which may come from anyone."""
    read: Any = msgspec.json.decode if isinstance(document, bytes) else msgspec.convert
    try:
        if isinstance(document, bytes) and document.count(b",") > _MAX_VALUES:
            raise BadExport(f"it has more than {_MAX_GESTURES:,} gestures or {_MAX_EXAMPLES:,} examples")
        if (version := read(document, type=_Header).version) > FORMAT_VERSION:
            raise BadExport(f"it has format {version}, which needs a newer gestured")
        entries = read(document, type=_Document).gestures
        if repeated := [name for name, count in Counter(entry.name for entry in entries).items() if count > 1]:
            raise BadExport(f"it has two gestures named {repeated[0]!r}")
        if sum(len(entry.examples + entry.counterexamples) for entry in entries) > _MAX_EXAMPLES:
            raise BadExport(f"it has more than {_MAX_EXAMPLES:,} examples")
        gestures, size = [], 0
        for entry in entries:
            examples = []
            for packed in entry.examples + entry.counterexamples:
                examples.append(PackedExample.checked(packed.track))
                size += examples[-1].nbytes
                if size > _MAX_UNPACKED_BYTES:
                    raise BadExport(f"it unpacks to more than {_MAX_UNPACKED_BYTES >> 20} MiB")
            shown, counter = tuple(examples[: len(entry.examples)]), tuple(examples[len(entry.examples) :])
            gestures.append(Gesture(checked_name(entry.name), entry.settings, shown, counter))
    except (msgspec.DecodeError, UnicodeDecodeError, GesturedError) as error:
        raise BadExport(f"this is no usable export of gestures: {error}") from None
    return gestures
