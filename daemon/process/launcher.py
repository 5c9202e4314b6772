"""The launcher loads the compiler and the networks once, and forks each process that needs them.

So a worker that died is back in a fraction of a second, and all workers share that memory.
"""

import gc
import os
import socket
import sys
import time
import traceback
from dataclasses import dataclass
from importlib import import_module
from typing import NoReturn

from gestured.daemon.process.child import ChildDied
from gestured.daemon.process.roles import ROLES
from gestured.pipelines.options import TrackingOptions
from gestured.pipelines.registry import import_pipelines
from gestured.sensors.process.channel import HELPER_ALIVE_S, Alive, Answer, Channel
from gestured.sensors.process.shared import Descriptor
from gestured.sensors.process.start import run_role


@dataclass(frozen=True)
class LauncherSetup:
    tracking: TrackingOptions
    has_pictures: bool


@dataclass(frozen=True)
class Fork:
    """Answered with the new process's id."""

    role: str
    channel: Descriptor
    output: Descriptor


class Launcher:
    def __init__(self, channel: Channel, setup: LauncherSetup) -> None:
        self._channel = channel
        gc.disable()  # collections would slow the loading, and find next to nothing
        import_module("gestured.daemon.worker")
        import_pipelines()  # all of them, since a reload may switch one on
        observer = import_module("gestured.pipelines.observer")
        observer.Observer(setup.tracking, setup.has_pictures)  # loads the networks, which are cached
        gc.freeze()  # a full collection over the compiler's objects would cost a frame or two, and copy their pages
        gc.enable()

    def serve(self) -> NoReturn:
        while True:
            self._channel.send(Alive())
            if self._channel.has_message(HELPER_ALIVE_S):
                _fork(self._channel, *self._channel.receive())


def _fork(channel: Channel, number: int, request: Fork) -> None:
    """Twice: the orphan becomes the supervisor's child, and so outlives a launcher that dies."""
    supervisor = os.getppid()
    try:
        middle = os.fork()
    except OSError as error:
        channel.send(Answer(number, error=ChildDied(f"the {request.role} process cannot be started: {error.strerror}")))
        return
    if middle:
        if os.waitpid(middle, 0)[1]:
            channel.send(Answer(number, error=ChildDied(f"the {request.role} process cannot be started")))
        return
    try:
        middle = os.getpid()
        if pid := os.fork():
            channel.send(Answer(number, pid))
            os._exit(0)
        channel.socket.close()
        while os.getppid() == middle:
            time.sleep(0.001)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(request.output, stream.fileno())
        run_role(ROLES[request.role], Channel(socket.socket(fileno=os.dup(request.channel))), supervisor)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
