"""A sensor process: frames from a camera or a recording into a ring."""

import time
from dataclasses import replace
from typing import NoReturn

from gestured.daemon.messages import Play, SensorSetup
from gestured.daemon.ring import RingWriter
from gestured.sensors.process.channel import ALIVE_S, Alive, Channel
from gestured.sensors.source import identified, played


class Sensor:
    def __init__(self, channel: Channel, setup: SensorSetup) -> None:
        self._channel, self._setup = channel, setup
        self._source = identified(setup.source)
        self._frames = played(self._source)

    def serve(self) -> NoReturn:
        while True:  # also after the source has ended: going before the supervisor ends us would look like a crash
            number, request = self._channel.receive()
            self._channel.answer(number, self._play if isinstance(request, Play) else lambda: self._source)

    def _play(self) -> None:
        writer, told_t = RingWriter(self._setup.ring), 0.0
        for frame in self._frames:
            if frame:
                writer.write(replace(frame, sensor=self._setup.name))
            if time.monotonic() - told_t >= ALIVE_S:
                self._channel.send(Alive())
                told_t = time.monotonic()
