"""Telling the user what a new example may be confused with."""

from gestured.models.library.gestures import Gesture
from gestured.pipelines.protocol import Pipeline


def enrollment_warnings(gesture: Gesture, owner: Pipeline | None) -> list[str]:
    """About the gesture's newest example. `owner` is the pipeline that spots it, and has learned all gestures."""
    if owner is None:
        return [f"'{gesture.name}' is a {gesture.settings.kind} and this take is none, so it helps only in searches"]
    found = owner.lookalikes(gesture)
    names = {label.gesture for label in found.labels if label.role != "counterexample"} - {gesture.name}
    return [
        *(f"it is very like '{name}', and may be taken for it" for name in sorted(names)),
        *(f"it is like an everyday movement ({name}), which may set it off" for name in found.everyday[:1]),
    ]
