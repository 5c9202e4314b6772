"""The requests of docs/protocol.md, and the limits on them."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, UnsetType

from gestured.models.library.settings import LIMITS, MAX_EXAMPLE_BYTES, BadRequest, Conflict, Kind, Sensitivity
from gestured.sensors.errors import GesturedError, SourceError

MAX_REQUEST_BYTES = 256 << 20  # an import of 5,000 examples is a third of it
_MAX_TRACK_BYTES = MAX_EXAMPLE_BYTES * 3 // 2  # in base64
_MAX_OTHER_BYTES = 1 << 20  # beside `track` and `library`: a `mode` with every name of a full library


class Busy(GesturedError):
    code = "busy"


class Stopping(GesturedError):
    code = "cancelled"

    def __init__(self, message: str = "the daemon is stopping") -> None:
        super().__init__(message)


def refusal(error: GesturedError) -> dict[str, Any]:
    return {"ok": False, "error": error.as_reply()}


class _Request(msgspec.Struct, tag_field="op", tag=str.lower, forbid_unknown_fields=True, frozen=True):
    pass


class _WithSettings(_Request, frozen=True):
    name: str
    enabled: bool | UnsetType = UNSET
    either_hand: bool | UnsetType = UNSET
    sensitivity: Sensitivity | UnsetType = UNSET
    priority: bool | UnsetType = UNSET
    anyone: bool | UnsetType = UNSET
    resume: bool | UnsetType = UNSET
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
    gestures: Annotated[list[str], msgspec.Meta(max_length=LIMITS["gestures"])] | None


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


class Repair(_Request, frozen=True):
    pass


class Import(_Request, frozen=True):
    library: msgspec.Raw
    conflict: Conflict = "refuse"


LibraryRequest = List | Remove | Rename | Set | Export | Import | Repair
Request = LibraryRequest | Status | Enroll | Search | Capture | Cancel | Mode | Reject | View


class _Attachments(msgspec.Struct):
    track: msgspec.Raw = msgspec.Raw()
    library: msgspec.Raw = msgspec.Raw()


_ATTACHMENTS, _REQUEST = msgspec.json.Decoder(_Attachments), msgspec.json.Decoder(Request)


def parse(message: bytes | memoryview) -> tuple[Request, bytes | msgspec.Raw | None]:
    """The request with its `track` or `library` emptied, and that attachment. A `library` is left as JSON."""
    try:
        attached = _ATTACHMENTS.decode(message)  # only skips through, so the limits hold before any memory is taken
        if len(message) - len(attached.track) - len(attached.library) > _MAX_OTHER_BYTES:
            raise BadRequest(f"beside `track` and `library`, a request may have {_MAX_OTHER_BYTES >> 20} MiB")
        if len(attached.track) > _MAX_TRACK_BYTES:
            raise SourceError(f"the track is larger than {MAX_EXAMPLE_BYTES >> 20} MiB")
        request: Request = _REQUEST.decode(message)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRequest(f'{_problem(error)}. A request is a JSON object such as {{"op": "list"}}') from None
    match request:
        case Import():
            return msgspec.structs.replace(request, library=msgspec.Raw()), request.library
        case Enroll() | Search():
            return msgspec.structs.replace(request, track=None), request.track
    return request, None


def library_request(fields: dict[str, Any]) -> tuple[LibraryRequest, object]:
    """The same as `parse`, for a command that uses a library file."""
    emptied = {"library": msgspec.Raw()} if "library" in fields else {}
    try:
        return msgspec.convert(fields | emptied, LibraryRequest), fields.get("library")
    except msgspec.ValidationError as error:
        raise BadRequest(_problem(error)) from None


def _problem(error: Exception) -> str:
    return str(error).replace("$.", "")[:300]
