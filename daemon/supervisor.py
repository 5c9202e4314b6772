"""The daemon's main process, where everything is wired together."""

import asyncio
import logging
import math
import signal
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import zmq

from gestured.daemon import requests
from gestured.daemon.config import Config, ConfigError
from gestured.daemon.control import ControlServer
from gestured.daemon.enrollment import Enroller
from gestured.daemon.sockets import Publisher, Switchboard, bound
from gestured.daemon.station import Station
from gestured.daemon.tasks import first_of
from gestured.daemon.vocabulary import Vocabulary
from gestured.models.gestures import Gesture
from gestured.models.stored import StoredLibrary
from gestured.pipelines.arbiter import Arbiter, Event
from gestured.pipelines.base import Report
from gestured.sensors.source import Source

log = logging.getLogger(__name__)

_HEARTBEAT_S = 0.1


def run_daemon(config: Config, events: str, control: str) -> None:
    """Returns on SIGTERM or SIGINT, or when every source has ended."""
    library = StoredLibrary(config.library_path)
    with (
        zmq.Context() as context,
        bound(context, zmq.PUB, events, "events") as events_socket,
        bound(context, zmq.ROUTER, control, "control") as control_socket,
    ):
        asyncio.run(_run(config, library, events_socket, control_socket))


async def _run(config: Config, library: StoredLibrary, events: zmq.Socket[bytes], control: zmq.Socket[bytes]) -> None:
    with ExitStack() as resources:
        await Supervisor(config, library, events, control, resources).run()


class Supervisor:
    def __init__(
        self,
        config: Config,
        library: StoredLibrary,
        events: zmq.Socket[bytes],
        control: zmq.Socket[bytes],
        resources: ExitStack,
    ) -> None:
        self._places = {
            "events": events.getsockopt_string(zmq.LAST_ENDPOINT),
            "control": control.getsockopt_string(zmq.LAST_ENDPOINT),
            "library": str(library.path),
        }
        self._arbiter = Arbiter()
        self._publisher = Publisher(events, self._arbiter.run)
        self._stations = [
            resources.enter_context(closing(Station(name, source, config, self._on_report, self._on_fault)))
            for name, source in _named_sources(config)
        ]
        self._vocabulary = Vocabulary(library, self._activate)
        self._enroller = Enroller(self._stations, self._vocabulary, self._publisher, self._silence)
        self._control = ControlServer(Switchboard(control), self._answer)
        self._gesture_count = 0

    async def run(self) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await self._vocabulary.use(lambda _: None)
        try:
            await first_of(
                self._watch(), self._beat(), self._vocabulary.follow(), self._control.serve(), self._stop_on(stop)
            )
        finally:
            self._publish(self._arbiter.end_holds("shutdown"))
            await self._enroller.cancel()
            await self._control.drain()

    async def _stop_on(self, stop: asyncio.Event) -> None:
        """Robots and a waiting client hear of it before any process is ended."""
        await stop.wait()
        self._publish(self._arbiter.end_holds("shutdown"))
        self._arbiter.learn({})
        await self._enroller.cancel()

    async def _watch(self) -> None:
        async def until_all_ended(station: Station) -> None:
            await station.run()
            self._publish(self._arbiter.end_holds("shutdown", station.name))
            if not all(station.ended for station in self._stations):
                await asyncio.Event().wait()

        await first_of(*map(until_all_ended, self._stations))

    async def _beat(self) -> None:
        due, announced, was_ok = time.monotonic(), False, set[str]()
        while True:
            now = time.monotonic()
            ok = {station.name for station in self._stations if station.state(now) == "ok"}
            for name in was_ok - ok:
                self._on_fault(name)
            if ok and not announced:
                log.info("ready with %d gestures; events at %s", self._gesture_count, self._places["events"])
            was_ok, announced = ok, announced or bool(ok)
            self._publisher.notice("heartbeat/", self._health(now))
            due = max(due + _HEARTBEAT_S, now)
            await asyncio.sleep(due - time.monotonic())

    def _health(self, now: float, with_statistics: bool = False) -> dict[str, Any]:
        running = [station for station in self._stations if not station.ended]
        states = {station.state(now) for station in running}
        state = next((state for state in ("degraded", "starting") if state in states), "ok")
        operators = ({"sensor": s.name, "person": s.operator} for s in running if s.operator is not None)
        sensors, pipelines = {}, dict[str, Any]()
        for station in self._stations:
            sensors[station.name], own = station.health(now)
            if with_statistics:
                sensors[station.name] |= station.statistics(now)
            for name, health in own.items():
                pipelines[name] = min(pipelines.get(name, health), health, key=lambda h: h["age_ms"] or math.inf)
        return {
            "state": "enrolling" if self._enroller.live else state,
            "operator": next(operators, None),
            "sensors": sensors,
            "pipelines": pipelines,
        }

    async def _answer(self, request: requests.Request) -> dict[str, Any]:
        match request:
            case requests.Status():
                health = self._health(time.monotonic(), with_statistics=True)
                return self._publisher.stamp() | health | self._places | {"gestures": self._gesture_count}
            case requests.Enroll():
                return await self._enroller.enroll(request)
            case requests.Search():
                return await self._enroller.search(request)
            case requests.Cancel():
                return {"cancelled": await self._enroller.cancel()}
            case _:
                return await self._vocabulary.use(lambda library: requests.apply(request, library))

    async def _activate(self, gestures: Sequence[Gesture]) -> None:
        self._gesture_count = len(gestures)
        self._publish(self._arbiter.learn({gesture.name: gesture.settings for gesture in gestures}))
        await asyncio.gather(*(station.learn(gestures) for station in self._stations))

    def _silence(self, enrolling: bool) -> None:
        self._publish(self._arbiter.set_enrolling(enrolling))

    def _on_report(self, report: Report) -> None:
        self._publish(self._arbiter.step(report))

    def _on_fault(self, sensor: str) -> None:
        self._publish(self._arbiter.end_holds("fault", sensor))

    def _publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self._publisher.gesture(event)


def _named_sources(config: Config) -> Iterator[tuple[str, Source]]:
    uses = Counter[str]()
    for sensor in config.sensors:
        source = Source.located(sensor.source, Path(sensor.depth) if sensor.depth else None, sensor.loop)
        name = sensor.name or source.name
        uses[name] += 1
        if uses[name] > 1 and (sensor.name or source.is_camera):
            raise ConfigError(f"there are two sensors named '{name}'")
        yield name if uses[name] == 1 else f"{name}-{uses[name]}", source
