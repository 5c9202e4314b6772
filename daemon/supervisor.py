"""The daemon's main process, where everything is wired together."""

import asyncio
import itertools
import logging
import math
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

import zmq

from gestured.daemon import messages, requests
from gestured.daemon.config import Config, ConfigError
from gestured.daemon.control import ControlServer
from gestured.daemon.enrollment import Enroller
from gestured.daemon.journal import notify
from gestured.daemon.sockets import Publisher, Switchboard
from gestured.daemon.station import Station
from gestured.daemon.tasks import first_of
from gestured.daemon.vocabulary import Vocabulary
from gestured.models.gestures import Gesture
from gestured.models.library import Library, UnknownGesture
from gestured.models.settings import BadRequest
from gestured.pipelines.arbiter import Arbiter, Event
from gestured.pipelines.base import Report
from gestured.sensors.errors import SourceError
from gestured.sensors.settings import DEVICES, Source

log = logging.getLogger(__name__)

_HEARTBEAT_S, _WATCHDOG_BEATS = 0.1, 5
_MARGIN_S, _POSE_S = 0.4, 1.0  # of what is kept around a false event


class Supervisor:
    def __init__(
        self,
        config: Config,
        library: Library,
        events: zmq.Socket[bytes],
        control: zmq.Socket[bytes],
        places: dict[str, str],
        resources: ExitStack,
    ) -> None:
        self._places = places
        self._arbiter = Arbiter(config.operator)
        self._publisher = Publisher(events, self._arbiter.run)
        self._stations = [
            resources.enter_context(closing(Station(name, source, config, self._on_report, self._on_fault)))
            for name, source in _named_sources(config)
        ]
        self._vocabulary = Vocabulary(library, self._activate)
        self._enroller = Enroller(self._stations, self._vocabulary, self._publisher, self._silence)
        self._control = ControlServer(Switchboard(control), self._answer)
        self._gesture_count = 0
        self._commands: deque[Event] = deque(maxlen=100)

    async def run(self, stop: Awaitable[object], ready: Callable[[], None]) -> None:
        """`ready` is called once, when every worker is up, and every source has been found or has been missed."""
        await self._vocabulary.use(lambda _: None)
        try:
            await first_of(
                self._watch(), self._beat(ready), self._vocabulary.follow(), self._control.serve(), self._stop_on(stop)
            )
        finally:
            self._publish(self._arbiter.end_holds("shutdown"))
            await self._enroller.cancel()
            await self._control.drain()

    async def _stop_on(self, stop: Awaitable[object]) -> None:
        """Robots and a waiting client hear of it before any process is ended."""
        await stop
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

    async def _beat(self, ready: Callable[[], None]) -> None:
        due, is_ready, was_ok = time.monotonic(), False, set[str]()
        for beat in itertools.count():
            now = time.monotonic()
            running = [station for station in self._stations if not station.ended]
            ok = {station.name for station in running if station.state(now) == "ok"}
            for name in was_ok - ok:
                self._publish(self._arbiter.end_holds("fault", name))
            was_ok = ok
            if not is_ready and all(station.is_working and station.state(now) != "starting" for station in running):
                log.info("ready with %d gestures; events at %s", self._gesture_count, self._places["events"])
                is_ready = True
                ready()
            self._publisher.notice("heartbeat/", health := self._health(now))
            if beat % _WATCHDOG_BEATS == 0:
                # A missing camera is no reason to restart everything. A worker that will not come back is.
                fed = ["WATCHDOG=1"] if all(station.is_working for station in running) else []
                notify(f"STATUS={health['state']}, {self._gesture_count} gestures", *fed)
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
                return (
                    self._publisher.stamp()
                    | health
                    | self._places
                    | {"gestures": self._gesture_count, "mode": self._arbiter.mode}
                )
            case requests.Enroll():
                return await self._enroller.enroll(request)
            case requests.Search():
                return await self._enroller.search(request)
            case requests.Capture():
                return await self._enroller.capture(request)
            case requests.Mode(names):
                known = await self._vocabulary.use(lambda library: [library.known(name).name for name in names or ()])
                self._publish(self._arbiter.set_mode(None if names is None else frozenset(known)))
                return {"mode": names}
            case requests.Reject(name):
                return await self._reject(name)
            case requests.View():
                return await self._view(request)
            case requests.Cancel():
                return {"cancelled": await self._enroller.cancel()}
            case _:
                return await self._vocabulary.use(lambda library: requests.apply(request, library))

    async def _reject(self, name: str | None) -> dict[str, Any]:
        event = next((event for event in reversed(self._commands) if name in (None, event.gesture)), None)
        if event is None:
            raise UnknownGesture("there has been no such event")
        end = event.end + (_MARGIN_S if event.phase == "trigger" else _POSE_S)
        await asyncio.sleep(end - time.monotonic())
        example = await self._station(event.sensor).ask(messages.Recall(event.start - _MARGIN_S, end))
        if example is None:
            raise UnknownGesture(f"the last '{event.gesture}' was more than a minute ago, and is forgotten")
        gesture = await self._vocabulary.use(lambda library: library.add_counterexample(event.gesture, example))
        if event in self._commands:
            self._commands.remove(event)
        return {"gesture": gesture.summary()}

    async def _view(self, request: requests.View) -> dict[str, Any]:
        station = self._station(request.sensor)
        try:
            return {"sensor": station.name, **await asyncio.wait_for(station.ask(messages.Look(request.depth)), 1)}
        except TimeoutError:
            raise SourceError(f"{station.name} gives no frames") from None

    def _station(self, name: str | None) -> Station:
        for station in self._stations:
            if name in (None, station.name):
                return station
        raise BadRequest(f"there is no sensor named {name!r}")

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
        self._publisher.notice("heartbeat/", self._health(time.monotonic()))

    def _publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self._publisher.gesture(event)
            if event.phase in ("trigger", "begin"):
                self._commands.append(event)


def _named_sources(config: Config) -> Iterator[tuple[str, Source]]:
    uses = Counter[str]()
    for source in config.sensors:
        uses[name := source.label] += 1
        if uses[name] > 1 and (source.name or source.kind in DEVICES):
            raise ConfigError(f"there are two sensors named '{name}'")
        yield name if uses[name] == 1 else f"{name}-{uses[name]}", source
