"""What was computed from a track, kept for as long as the track lives. So a clip is cheap to use again."""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.track import Track

_CACHE: WeakKeyDictionary[Track, dict[Hashable, Any]] = WeakKeyDictionary()


def cached[Value](track: Track, key: Hashable, compute: Callable[[], Value]) -> Value:
    """The value must not refer to the track, or neither would ever be freed."""
    yield_to_frames()  # here, because most loops over a library's examples come through this function
    known = _CACHE.setdefault(track, {})
    if key not in known:
        known[key] = compute()
    value: Value = known[key]
    return value
