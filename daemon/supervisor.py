"""The daemon's main process under one configuration. Its loop only passes small messages on, and waits for nothing."""

import asyncio
import itertools
import logging
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, cast

import zmq

from gestured.daemon import messages
from gestured.daemon.config import Config
from gestured.daemon.control import requests
from gestured.daemon.control.enrollment import Enroller
from gestured.daemon.control.gateway import Call
from gestured.daemon.control.vocabulary import LoadedLibrary, Vocabulary
from gestured.daemon.health import ProblemLog, sensors_health, shortened, unheard_gestures
from gestured.daemon.journal import notify
from gestured.daemon.process.child import Starter
from gestured.daemon.process.helper import Helper
from gestured.daemon.publisher import Publisher
from gestured.daemon.sensor_runner import SensorRunner
from gestured.daemon.tasks import first_of
from gestured.models.library.library import UnknownGesture
from gestured.models.library.settings import BadRequest
from gestured.pipelines.candidates import Report
from gestured.pipelines.coverage import option_problems
from gestured.pipelines.decision.decider import Decider
from gestured.pipelines.decision.events import Event
from gestured.sensors.errors import SourceError
from gestured.sensors.process.shared import Blob

log = logging.getLogger(__name__)

_HEARTBEAT_S, _WATCHDOG_BEATS = 0.1, 5
_MARGIN_S, _POSE_S = 0.4, 1.0  # of what is kept around a false event
_VIEW_TIMEOUT_S = 1.0


@dataclass(frozen=True)
class SharedServices:
    """What a reload leaves running. `fork` starts a worker. `failures` are of processes, `problems` the rest."""

    events: zmq.Socket[bytes]
    fork: Starter
    analysis_process: Helper
    failures: Callable[[], list[str]]
    problems: Callable[[], list[str]]
    problem_log: ProblemLog


class Supervisor:
    def __init__(
        self, config: Config, library: LoadedLibrary, places: dict[str, str], services: SharedServices, is_reload: bool
    ) -> None:
        self._config, self._library, self._services = config, library, services
        self._places = places | {"library": str(library.path)}
        self._decider = Decider(run := secrets.token_hex(8), config.operator, config.mode)
        self._publisher = Publisher(services.events, run)
        self._runners = [
            SensorRunner(name, source, config, lambda: library.state.snapshot, services.fork, self)
            for name, source in config.named_sensors().items()
        ]
        for runner in self._runners:
            if is_reload or not runner.plays_a_file:  # a pose that is held already may have been ended by the last run
                self._decider.interrupt(runner.name)
        self._vocabulary = Vocabulary(library, services.analysis_process, config, self._runners)
        self._enroller = Enroller(self._runners, self._vocabulary, self._publisher, self)
        self._library_changed = asyncio.Event()
        self._commands: deque[Event] = deque(maxlen=100)

    async def run(self, stop: Awaitable[object], ready: Callable[[], None]) -> None:
        """`ready` is called once, when every worker is up, and every source has been found or has been missed."""
        self._library.on_change = self._on_library_change
        self._on_library_change()
        try:
            await first_of(self._watch(), self._beat(ready), self._follow_library(), self._stop_on(stop))
        finally:
            await self._stop_commands()

    async def _stop_on(self, stop: Awaitable[object]) -> None:
        """Robots and a waiting client hear of it before any process is ended."""
        await stop
        await self._stop_commands()

    async def _stop_commands(self) -> None:
        self._library.on_change = lambda: None
        self._publish(self._decider.end_holds("shutdown"))
        self._decider.learn({})
        await self._enroller.close()

    async def _watch(self) -> None:
        async def until_all_ended(runner: SensorRunner) -> None:
            await runner.run()
            self._publish(self._decider.interrupt(runner.name, "shutdown"))
            if not all(runner.ended for runner in self._runners):
                await asyncio.Event().wait()

        await first_of(*map(until_all_ended, self._runners))

    async def _follow_library(self) -> None:
        """For the changes that other programs make to the file."""
        while await self._library_changed.wait():
            self._library_changed.clear()
            await self._vocabulary.until_live()

    async def _beat(self, ready: Callable[[], None]) -> None:
        due, is_ready, was_ok = time.monotonic(), False, set[str]()
        for beat in itertools.count():
            now, gestures = time.monotonic(), len(self._library.state.settings)
            running = [runner for runner in self._runners if not runner.ended]
            ok = {runner.name for runner in running if runner.state(now) == "ok"}
            for name in was_ok - ok:
                self._publish(self._decider.interrupt(name))
            was_ok = ok
            if not is_ready and all(runner.is_working and runner.state(now) != "starting" for runner in running):
                log.info("ready with %d gestures; events at %s", gestures, self._places["events"])
                is_ready = True
                ready()
            self._services.problem_log.update(shortened([*self._hearing_problems(now), *self._library.state.problems]))
            self._publisher.notice("heartbeat/", health := self._health(now))
            if beat % _WATCHDOG_BEATS == 0:
                # A missing camera is no reason to restart everything. A worker that will not come back is.
                fed = ["WATCHDOG=1"] if all(runner.is_working for runner in running) else []
                notify(f"STATUS={health['state']}, {gestures} gestures, {len(health['problems'])} problems", *fed)
            due = max(due + _HEARTBEAT_S, now)
            await asyncio.sleep(due - time.monotonic())

    def _health(self, now: float, with_statistics: bool = False) -> dict[str, Any]:
        health = sensors_health(self._runners, now, with_statistics)
        health["operator"] = (operator := self._decider.operator) and operator._asdict()
        health["problems"] = shortened([*self._failures(), *self._hearing_problems(now), *self._library.state.problems])
        return health | {"state": "enrolling"} if self._enroller.live else health

    def _failures(self) -> list[str]:
        """Of processes. They are logged where they are noticed, since they may be over before the next heartbeat."""
        helpers = [*self._services.failures(), *filter(None, [self._library.error])]
        return [*(failure for runner in self._runners for failure in runner.failures()), *helpers]

    def _hearing_problems(self, now: float) -> list[str]:
        """Whatever else keeps a gesture from being heard, apart from the library's damage."""
        options = option_problems(self._config, self._library.state.settings)
        late = (
            f"{runner.name} gives no fresh frames: the source has stalled, or the machine is overloaded"
            for runner in self._runners
            if not runner.ended and runner.state(now) == "degraded" and not runner.failures()
        )
        return [*late, *options, *unheard_gestures(self._runners), *self._services.problems()]

    async def answer(self, call: Call, gone: asyncio.Event) -> dict[str, Any] | Blob:
        match request := call.request:
            case requests.Status():
                health = self._health(time.monotonic(), with_statistics=True)
                own = {"gestures": len(self._library.state.settings), "mode": self._decider.mode}
                return self._publisher.stamp() | health | self._places | own
            case requests.Enroll():
                return await self._enroller.enroll(request, call.attachment, gone)
            case requests.Search():
                return await self._enroller.search(request, call.attachment, gone)
            case requests.Capture():
                return await self._enroller.capture(request, gone)
            case requests.Mode(names):
                await self._vocabulary.check_known(names or ())
                self._publish(self._decider.set_mode(names))
                return {"mode": names}
            case requests.Reject(name):
                return await self._reject(name)
            case requests.View():
                return await self._view(request)
            case requests.Cancel():
                return {"cancelled": await self._enroller.cancel()}
            case _:
                return await self._apply(request, call.attachment)

    async def _apply(self, request: requests.LibraryRequest, document: Blob | None) -> dict[str, Any] | Blob:
        reply = await self._vocabulary.apply(request, document)
        match request, reply, self._decider.mode:
            case requests.List(), dict(), _:
                reply["problems"] = [*self._hearing_problems(time.monotonic()), *reply["problems"]]
            case requests.Rename(name, to), _, frozenset() as mode if name in mode:  # or it would be off from now on
                self._publish(self._decider.set_mode(mode - {name} | {to}))
        return reply

    async def _reject(self, name: str | None) -> dict[str, Any]:
        event = next((event for event in reversed(self._commands) if name in (None, event.gesture)), None)
        if event is None:
            raise UnknownGesture("there has been no such event")
        end = event.end + (_MARGIN_S if event.phase == "trigger" else _POSE_S)
        await asyncio.sleep(end - time.monotonic())
        track = await self._runner(event.sensor).ask(messages.GetTrack(event.person, event.start - _MARGIN_S, end))
        if track is None:
            raise UnknownGesture(f"the last '{event.gesture}' was more than a minute ago, and is forgotten")
        gesture = await self._vocabulary.add_counterexample(event.gesture, track)
        if event in self._commands:
            self._commands.remove(event)
        return {"gesture": gesture}

    async def _view(self, request: requests.View) -> Blob:
        runner = self._runner(request.sensor)
        try:
            view = messages.GetView(request.depth, has_operator=self._operators_sensor() == runner.name)
            return cast(Blob, await asyncio.wait_for(runner.ask(view), _VIEW_TIMEOUT_S))
        except TimeoutError:
            raise SourceError(f"{runner.name} gives no frames") from None

    def _runner(self, name: str | None) -> SensorRunner:
        for runner in self._runners:
            if name in (None, runner.name):
                return runner
        raise BadRequest(f"there is no sensor named {name!r:.80}")

    def _on_library_change(self) -> None:
        self._publish(self._decider.learn(self._library.state.settings))
        self._library_changed.set()

    def _operators_sensor(self) -> str | None:
        return self._decider.operator.sensor if self._decider.operator else None

    def may_teach(self, sensor: str) -> bool:
        return self._config.operator.anyone or self._operators_sensor() in (None, sensor)

    def set_enrolling(self, enrolling: bool) -> None:
        self._publish(self._decider.set_enrolling(enrolling))

    def on_report(self, report: Report) -> None:
        self._publish(self._decider.step(report))
        operator = self._decider.operator
        if operator and operator.sensor == report.sensor and operator.person != report.primary:
            self._runner(report.sensor).tell(messages.SetPrimary(operator.person))

    def on_new_worker(self, sensor: str) -> None:
        self._decider.forget_people(sensor)

    def on_fault(self, sensor: str) -> None:
        self._publish(self._decider.interrupt(sensor))
        self._publisher.notice("heartbeat/", self._health(time.monotonic()))

    def _publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self._publisher.gesture(event)
            if event.phase in ("trigger", "begin"):
                self._commands.append(event)
