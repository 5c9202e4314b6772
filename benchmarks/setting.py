"""What all benchmarks share."""

import os
from pathlib import Path

DATA = Path(os.environ.get("GESTURED_DATA", Path(__file__).parents[2] / "shared" / "data"))


def one_core():
    """For all threads, also those that libraries have already started."""
    core = min(os.sched_getaffinity(0))
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), [core])
