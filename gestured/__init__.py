"""Show a gesture once; robots hear it over ZeroMQ."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gestured.clip import Clip
    from gestured.models.library.settings import EnrollmentError
    from gestured.pipelines.decision.events import Event
    from gestured.pipelines.engine import Match
    from gestured.recognizer import Recognizer
    from gestured.sensors.errors import GesturedError, SourceError

__version__ = "0.3.0.dev0"
__all__ = ["Clip", "EnrollmentError", "Event", "GesturedError", "Match", "Recognizer", "SourceError"]

# Imported on first use: the client and most commands need none of them, and they take a second to load.
_HOMES = {
    "Clip": "clip",
    "EnrollmentError": "models.library.settings",
    "Event": "pipelines.decision.events",
    "GesturedError": "sensors.errors",
    "Match": "pipelines.engine",
    "Recognizer": "recognizer",
    "SourceError": "sensors.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gestured' has no attribute {name!r}")
    return getattr(import_module(f"gestured.{_HOMES[name]}"), name)
