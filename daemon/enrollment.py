"""Enrolment in a running daemon: one job at a time, from the request until the gesture is live."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from gestured.daemon import messages
from gestured.daemon.requests import Capture, Enroll, Search
from gestured.daemon.sockets import Publisher
from gestured.daemon.station import Station
from gestured.daemon.tasks import first_of
from gestured.daemon.vocabulary import Vocabulary
from gestured.models.gestures import Example
from gestured.models.settings import MAX_TAKE_S, EnrollmentError, Kind, checked_name
from gestured.pipelines.base import Demonstration
from gestured.sensors.errors import GesturedError
from gestured.sensors.track import Track

log = logging.getLogger(__name__)

_NO_FRAMES_GRACE_S = 1.0
_Get = Callable[[Callable[[str], None]], Awaitable[tuple[Demonstration, Station]]]
_Use = Callable[[Demonstration, Station], Awaitable[dict[str, Any]]]


class Busy(GesturedError):
    code = "busy"


class Enroller:
    """`silence` is told when gestures must stop being commands, and when they may go on."""

    def __init__(
        self, stations: Sequence[Station], vocabulary: Vocabulary, publisher: Publisher, silence: Callable[[bool], None]
    ) -> None:
        self._stations, self._vocabulary, self._publisher, self._silence = stations, vocabulary, publisher, silence
        self._job: asyncio.Task[dict[str, Any]] | None = None
        self._cancelled = asyncio.Event()
        self.live = False

    @property
    def busy(self) -> bool:
        return self._job is not None and not self._job.done()

    async def enroll(self, request: Enroll) -> dict[str, Any]:
        checked_name(request.name)
        kind = await self._vocabulary.use(lambda library: library.kind_to_teach(request.name, request.kind))

        async def get(announce: Callable[[str], None]) -> tuple[Demonstration, Station]:
            if request.track is None:
                return await self._record(messages.Record(kind, request.timeout_s), announce)
            return await self._examine(request.track, request.kind, kind)

        async def store(shown: Demonstration, station: Station) -> dict[str, Any]:
            gesture = await self._vocabulary.use(
                lambda library: library.add(request.name, shown.kind, shown.example, request.changes)
            )
            log.info("enrolled %r, a %s", gesture.name, shown.kind)
            return {"gesture": gesture.summary(), "warnings": await station.review(gesture)}

        return await self._start(request.name, get, store, request.wait)

    async def search(self, request: Search) -> dict[str, Any]:
        """Without a `track`, takes a performance as a live enrolment does. Ranks it, and stores nothing."""
        if request.track is not None:
            return {"matches": await self._any_station().ask(messages.Rank(await _track(request.track), request.top))}

        async def rank(shown: Demonstration, station: Station) -> dict[str, Any]:
            return {"matches": await station.ask(messages.Rank(shown.example.track, request.top))}

        return await self._start(None, partial(self._record, messages.Record(None, request.timeout_s)), rank, True)

    async def capture(self, request: Capture) -> dict[str, Any]:
        """Takes a demonstration and hands it over, to be looked at and then enrolled as a `track`."""

        async def hand_over(shown: Demonstration, _: Station) -> dict[str, Any]:
            return {"kind": shown.kind, "track": await asyncio.to_thread(shown.example.track.to_bytes)}

        return await self._start(
            None, partial(self._record, messages.Record(request.kind, request.timeout_s)), hand_over, True
        )

    async def cancel(self) -> bool:
        """Whether there was a job that could still be stopped."""
        job = self._job
        if job is None or job.done():
            return False
        self._cancelled.set()
        await asyncio.wait([job])
        return job.exception() is not None

    async def _start(self, name: str | None, get: _Get, use: _Use, wait: bool) -> dict[str, Any]:
        if self.busy:
            raise Busy("another enrolment or search is under way: wait for it, or cancel it")
        job = secrets.token_hex(4)
        self._cancelled = asyncio.Event()
        self._job = asyncio.create_task(self._run(job, name, get, use))
        self._job.add_done_callback(lambda task: task.cancelled() or task.exception())  # it was published
        return await asyncio.shield(self._job) if wait else {"job": job}

    async def _run(self, job: str, name: str | None, get: _Get, use: _Use) -> dict[str, Any]:
        def announce(state: str, **fields: Any) -> None:
            self._publisher.notice("enrollment/", {"job": job, "name": name, "state": state, **fields})

        try:
            result = await use(*await first_of(get(announce), self._until_cancelled()))
        except GesturedError as error:
            announce("cancelled" if error.code == "cancelled" else "failed", error=error.as_reply())
            raise
        finally:
            self._set_live(False)
        public = {field: result[field] for field in ("gesture", "warnings") if field in result}  # no pictures
        announce("done", **public)
        return {"job": job, **result}

    def _set_live(self, live: bool) -> None:
        if live != self.live:
            self.live = live
            self._silence(live)

    async def _until_cancelled(self) -> tuple[Demonstration, Station]:
        await self._cancelled.wait()
        raise EnrollmentError("the enrolment was cancelled", "cancelled")

    async def _examine(self, content: bytes, kind: Kind | None, usual: Kind | None) -> tuple[Demonstration, Station]:
        station = self._any_station()
        return await station.ask(messages.Examine(await _track(content), kind, usual)), station

    def _any_station(self) -> Station:
        return next((station for station in self._stations if not station.ended), self._stations[0])

    async def _record(self, request: messages.Record, announce: Callable[[str], None]) -> tuple[Demonstration, Station]:
        """The first sensor to see a whole demonstration gives it."""
        self._set_live(True)
        stations = [station for station in self._stations if not station.ended]
        refusals: list[GesturedError] = []

        async def record_at(station: Station) -> tuple[Demonstration, Station]:
            try:
                return await station.ask(request), station
            except GesturedError as refusal:
                refusals.append(refusal)
                if len(refusals) < len(stations):
                    await asyncio.Event().wait()
                raise min(refusals, key=lambda error: error.code == "nobody_seen") from None
            finally:
                station.tell(messages.StopRecording())

        return await first_of(*map(record_at, stations), self._follow(stations, request.timeout_s, announce))

    @staticmethod
    async def _follow(
        stations: Sequence[Station], timeout_s: float, announce: Callable[[str], None]
    ) -> tuple[Demonstration, Station]:
        """Publish progress. Workers keep time by their frames, so without frames it is for us to give up."""
        clock = asyncio.get_running_loop().time
        announce(state := "waiting")
        deadline = clock() + timeout_s + _NO_FRAMES_GRACE_S
        while clock() < deadline + 2 * MAX_TAKE_S:
            await asyncio.sleep(0.05)
            if state != (state := "recording" if any(station.recording for station in stations) else "waiting"):
                announce(state)
            states = {station.state(clock()) for station in stations}
            if states == {"starting"}:
                deadline = clock() + timeout_s + _NO_FRAMES_GRACE_S
            elif clock() > deadline and "ok" not in states:
                break
        raise EnrollmentError(
            "nobody was seen, because no sensor is giving frames: see `gestured status`", "nobody_seen"
        )


async def _track(content: bytes) -> Track:
    return (await asyncio.to_thread(Example.from_bytes, content)).track
