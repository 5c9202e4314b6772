"""The start of every child process: `python -m gestured.daemon.process ROLE CHANNEL PARENT`."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from gestured.daemon.messages import ALIVE_S, Alive, Answer, SensorSetup
from gestured.daemon.ring import RingWriter
from gestured.sensors.errors import GesturedError
from gestured.sensors.frames import Frame
from gestured.sensors.isolation import die_with, import_failure
from gestured.sensors.source import identified, played


def main() -> None:
    _, channel_number, parent = sys.argv[1:]
    die_with(int(parent))
    with suppress(EOFError, ConnectionError), Connection(int(channel_number)) as channel:
        number, setup = channel.recv()
        try:
            if isinstance(setup, SensorSetup):
                frames = played(source := identified(setup.source))
                channel.send(Answer(number, source))
                number, _ = channel.recv()
                _play(frames, setup, channel)
                channel.send(Answer(number))
            else:
                from gestured.daemon.worker import Worker  # loads the compiler, which a sensor does without

                worker = Worker(setup, channel)
                channel.send(Answer(number))
                worker.serve()
        except GesturedError as error:
            channel.send(Answer(number, error=error))
        except Exception as error:
            if not (failure := import_failure(error)):
                raise
            channel.send(Answer(number, error=GesturedError(failure)))
        while True:  # until the supervisor ends us: going first would look like a crash
            channel.recv()


def _play(frames: Iterator[Frame | None], setup: SensorSetup, channel: Connection) -> None:
    writer, told_t = RingWriter(setup.ring), 0.0
    for frame in frames:
        if frame:
            writer.write(replace(frame, sensor=setup.name))
        if time.monotonic() - told_t >= ALIVE_S:
            channel.send(Alive())
            told_t = time.monotonic()


if __name__ == "__main__":
    main()
