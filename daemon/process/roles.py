"""What a child process can be, and what all of them do first."""

import os
import pkgutil
import signal
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from setproctitle import setproctitle

from gestured.sensors.errors import GesturedError
from gestured.sensors.process.channel import ALIVE_S, Alive, Answer, Channel, reportable
from gestured.sensors.process.isolation import die_with

# Each class is made from the channel and the first message, and then its `serve` runs until the process is killed.
_SERVERS = {
    "sensor": "gestured.daemon.sensor:Sensor",
    "worker": "gestured.daemon.worker:Worker",
    "launcher": "gestured.daemon.process.launcher:Launcher",
    "control": "gestured.daemon.control.gateway:Gateway",
    "library": "gestured.daemon.control.library:LibraryServer",
    "analysis": "gestured.daemon.control.analysis:Analyst",
}
# Requests decide how much memory these take, so the kernel must end them before anything that events need.
_EXPENDABLE = "control", "library", "analysis"


def run_role(role: str, channel: Channel, supervisor: int) -> None:
    die_with(supervisor)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    retitle(role)
    if role in _EXPENDABLE:
        with suppress(OSError):  # some containers forbid it
            Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(EOFError, ConnectionError):
        number, setup = channel.receive()
        try:
            server = pkgutil.resolve_name(_SERVERS[role])(channel, setup)
        except Exception as error:
            _refuse_all(channel, number, reportable(error))
        del setup  # and the blobs in it
        channel.send(Answer(number))
        server.serve()


def retitle(role: str) -> None:
    """What `ps` and `systemctl status` show in place of the command line."""
    os.environ["SPT_NOENV"] = "1"  # or the title overwrites /proc/PID/environ
    setproctitle(f"gestured {role}")


def _refuse_all(channel: Channel, number: int, error: GesturedError) -> NoReturn:
    """Until the supervisor ends us: going first would look like a crash."""
    while True:
        channel.send(Answer(number, error=error))
        while not channel.has_message(ALIVE_S):
            channel.send(Alive())
        number, _ = channel.receive()
