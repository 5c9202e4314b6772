"""What all benchmarks share."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

DATA = Path(os.environ.get("GESTURED_DATA", Path(__file__).parents[2] / "shared" / "data"))


@contextmanager
def private_home():
    """A folder in which daemons and commands see nothing of the user's own."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        yield Path(folder)


def timed(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def one_core():
    """For all threads, also those that libraries have already started."""
    core = min(os.sched_getaffinity(0))
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), [core])


def resident_mb(process="self"):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def cpu_s(process):
    return sum(map(int, Path(f"/proc/{process}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def usage(daemon):
    """Its processes' CPU seconds so far, their megabytes with shared pages counted once, and their descriptors."""
    seconds = megabytes = descriptors = 0
    for process in (Path(f"/proc/{id_}") for id_ in (daemon.process.pid, *daemon.children().values())):
        seconds += cpu_s(process.name)
        megabytes += int((process / "smaps_rollup").read_text().partition("Pss:")[2].split()[0]) / 1000
        descriptors += len(list((process / "fd").iterdir()))
    return seconds, megabytes, descriptors
