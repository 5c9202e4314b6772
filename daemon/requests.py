"""The requests of docs/protocol.md, and those among them that need only a library."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, UnsetType

from gestured.models.exchange import exported, imported
from gestured.models.library import Library
from gestured.models.settings import BadRequest, Conflict, Kind, Sensitivity


class _Request(msgspec.Struct, tag_field="op", tag=str.lower, forbid_unknown_fields=True, frozen=True):
    pass


class _WithSettings(_Request, frozen=True):
    name: str
    enabled: bool | UnsetType = UNSET
    either_hand: bool | UnsetType = UNSET
    sensitivity: Sensitivity | UnsetType = UNSET
    priority: bool | UnsetType = UNSET
    anyone: bool | UnsetType = UNSET
    kind: Kind | None = None

    @property
    def changes(self) -> dict[str, Any]:
        values = {field: getattr(self, field) for field in _WithSettings.__struct_fields__ if field != "name"}
        return {field: value for field, value in values.items() if value not in (UNSET, None)}


_Timeout = Annotated[float, msgspec.Meta(gt=0, le=3600)]


class Search(_Request, frozen=True):
    top: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 20
    timeout_s: _Timeout = 15.0
    track: bytes | None = None


class Enroll(_WithSettings, frozen=True):
    timeout_s: _Timeout = 15.0
    wait: bool = True
    track: bytes | None = None


class Set(_WithSettings, frozen=True):
    pass


class Capture(_Request, frozen=True):
    timeout_s: _Timeout = 15.0
    kind: Kind | None = None


class Mode(_Request, frozen=True):
    gestures: list[str] | None


class Reject(_Request, frozen=True):
    name: str | None = None


class View(_Request, frozen=True):
    sensor: str | None = None
    depth: bool = False


class Status(_Request, frozen=True):
    pass


class Cancel(_Request, frozen=True):
    pass


class List(_Request, frozen=True):
    pass


class Remove(_Request, frozen=True):
    name: str


class Rename(_Request, frozen=True):
    name: str
    to: str


class Export(_Request, frozen=True):
    pass


class Import(_Request, frozen=True):
    library: dict[str, Any]
    conflict: Conflict = "refuse"


LibraryRequest = List | Remove | Rename | Set | Export | Import
Request = LibraryRequest | Status | Enroll | Search | Capture | Cancel | Mode | Reject | View
_DECODER = msgspec.json.Decoder(Request)


def parse(message: bytes) -> Request:
    try:
        request: Request = _DECODER.decode(message)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRequest(f'{_problem(error)}. A request is a JSON object such as {{"op": "list"}}') from None
    return request


def library_request(fields: dict[str, Any]) -> LibraryRequest:
    try:
        request: LibraryRequest = msgspec.convert(fields, LibraryRequest)
    except msgspec.ValidationError as error:
        raise BadRequest(_problem(error)) from None
    return request


def _problem(error: Exception) -> str:
    return str(error).replace("$.", "")[:300]


def apply(request: LibraryRequest, library: Library) -> dict[str, Any]:
    """The reply's fields."""
    match request:
        case List():
            return {"gestures": [gesture.summary() for gesture in library.gestures.values()]}
        case Remove():
            library.remove(request.name)
            return {}
        case Rename():
            return {"gesture": library.rename(request.name, request.to).summary()}
        case Set():
            if not request.changes:
                raise BadRequest("'set' needs a setting to change, such as 'enabled'")
            return {"gesture": library.change(request.name, request.changes).summary()}
        case Export():
            return {"library": exported(library.gestures.values())}
        case Import():
            return {"imported": library.merge(imported(request.library), request.conflict)}
