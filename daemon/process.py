"""The start of every child process: `python -m gestured.daemon.process ROLE CHANNEL PARENT`."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from gestured.daemon.messages import Answer, SensorSetup
from gestured.daemon.ring import RingWriter
from gestured.sensors.errors import GesturedError

_PR_SET_PDEATHSIG = 1


def main() -> None:
    _, channel_number, parent = sys.argv[1:]
    # Also ends a child that hangs in native code, and so would never notice the closed channel.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != int(parent):
        return
    with suppress(EOFError, ConnectionError), Connection(int(channel_number)) as channel:
        number, setup = channel.recv()
        try:
            if isinstance(setup, SensorSetup):
                frames, writer = setup.source.open(), RingWriter(setup.ring)
                channel.send(Answer(number))
                number, _ = channel.recv()
                for frame in frames:
                    writer.write(replace(frame, sensor=setup.name))
                channel.send(Answer(number))
            else:
                from gestured.daemon.worker import Worker  # loads the compiler, which a sensor does without

                worker = Worker(setup, channel)
                channel.send(Answer(number))
                worker.serve()
        except GesturedError as error:
            channel.send(Answer(number, error=error))


if __name__ == "__main__":
    main()
