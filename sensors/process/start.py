"""Starting a child process, and what every child does first."""

import ctypes
import os
import pkgutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from setproctitle import setproctitle

from gestured.sensors.errors import GesturedError
from gestured.sensors.process.channel import ALIVE_S, Alive, Answer, Channel, reportable

_PR_SET_PDEATHSIG = 1
_ENVIRONMENT = {"OPENCV_LOG_LEVEL": "SILENT"}  # we say ourselves, once, why a camera does not open


class Role(NamedTuple):
    """`name` is what `ps` shows. `server` is `module:Class`.

    That class is made from the channel and the first message, and its `serve` runs until the process is killed.
    """

    name: str
    server: str


def start_interpreter(role: Role, channel: int, output: int) -> subprocess.Popen[bytes]:
    """`channel` and `output` are the child's descriptors."""
    return subprocess.Popen(
        [sys.executable, "-m", "gestured.sensors.process", *role, str(channel), str(os.getpid())],
        pass_fds=[channel],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        env=os.environ | _ENVIRONMENT,
        cwd="/",  # -m imports from the working directory, which may be anyone's
        start_new_session=True,  # Ctrl-C is for the parent, which may have holds to end first
    )


def run_role(role: Role, channel: Channel, parent: int) -> None:
    _die_with(parent)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    retitle(role.name)
    with suppress(EOFError, ConnectionError):
        number, setup = channel.receive()
        try:
            server = pkgutil.resolve_name(role.server)(channel, setup)
        except Exception as error:
            _refuse_all(channel, number, reportable(error))
        del setup  # and the blobs in it
        channel.send(Answer(number))
        server.serve()


def retitle(name: str) -> None:
    """What `ps` and `systemctl status` show in place of the command line."""
    os.environ["SPT_NOENV"] = "1"  # or the title overwrites /proc/PID/environ
    setproctitle(f"gestured {name}")


def make_expendable() -> None:
    """For a process whose memory depends on requests. The kernel must end it before any that events need."""
    with suppress(OSError):  # some containers forbid it
        Path("/proc/self/oom_score_adj").write_text("1000")


def _die_with(parent: int) -> None:
    """Also while this process hangs in native code, where it would never notice a closed channel."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(0)


def _refuse_all(channel: Channel, number: int, error: GesturedError) -> NoReturn:
    """Until the parent ends this process: exiting first would look like a crash."""
    while True:
        channel.send(Answer(number, error=error))
        while not channel.has_message(ALIVE_S):
            channel.send(Alive())
        number, _ = channel.receive()
