"""The requests that need only a library. The library process answers them, and so does a command without a daemon."""

from typing import Any

from gestured.daemon.control import requests
from gestured.models.library.exports import exported, imported
from gestured.models.library.library import Library
from gestured.models.library.settings import BadRequest


def apply(request: requests.LibraryRequest, document: object, library: Library, engage: str | None) -> dict[str, Any]:
    """The reply's fields. `document` is an import's export or its JSON, and `engage` the configuration's."""
    if isinstance(request, requests.List | requests.Export | requests.Repair):
        library.find_damage()
    match request:
        case requests.List():
            summaries = [gesture.summary() for gesture in library.gestures.values()]
            return {"gestures": summaries, "problems": library.problems()}
        case requests.Remove(name):
            _keep_engage(library, name, engage)
            library.remove(name)
            return {}
        case requests.Rename(name, to):
            if to != name:
                _keep_engage(library, name, engage)
            return {"gesture": library.rename(name, to).summary()}
        case requests.Set():
            if not request.changes:
                raise BadRequest("'set' needs a setting to change, such as 'enabled'")
            return {"gesture": library.change(request.name, request.changes).summary()}
        case requests.Export():
            return {"library": exported(library.intact()), "problems": library.damage()}
        case requests.Import():
            return {"imported": library.merge(imported(document), request.conflict)}
        case requests.Repair():
            return {"repaired": library.repair()}


def _keep_engage(library: Library, name: str, engage: str | None) -> None:
    gesture = library.known(name)
    if name == engage and gesture.settings.enabled and gesture.intact().examples:
        raise BadRequest(
            f"'{name}' is the engage gesture, without which the others are not heard: change `engage` in the "
            "configuration, or disable the gesture first if you mean to teach it again"
        )
