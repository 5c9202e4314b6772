"""Lets frames go before the learning that runs beside them in another thread.

Python's own switching of threads is not enough. A loop of small NumPy calls releases and retakes the interpreter's lock
so quickly that a waiting thread hardly ever gets it, and a frame then takes twenty times as long.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_TIME_SLICE_S = 0.01  # for which learning runs at a time, so that it also advances when frames leave no gap
_WAKE_UP_S = 0.0001  # in which a thread that waits for the interpreter's lock can take it

_frame_lock = threading.RLock()
_time_slice_end = math.inf  # a process that has no frames to process never pauses


@contextmanager
def processing_frame() -> Iterator[None]:
    """Meanwhile, other threads wait in `yield_to_frames`."""
    global _time_slice_end
    with _frame_lock:
        _time_slice_end = min(_time_slice_end, time.monotonic() + _TIME_SLICE_S)
        yield


def yield_to_frames() -> None:
    """For each round of a loop that grows with the library or a take. It is nearly free within a time slice."""
    global _time_slice_end
    if time.monotonic() > _time_slice_end:
        time.sleep(_WAKE_UP_S)
        with _frame_lock:
            _time_slice_end = time.monotonic() + _TIME_SLICE_S


def yielding[Item](items: Iterable[Item]) -> Iterator[Item]:
    """The same for a comprehension."""
    for item in items:
        yield_to_frames()
        yield item
