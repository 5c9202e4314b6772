"""Enrolment in a running daemon: one job at a time, from the request until the gesture is live."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from gestured.daemon import messages
from gestured.daemon.control.requests import Busy, Capture, Enroll, Search, Stopping
from gestured.daemon.control.vocabulary import Vocabulary
from gestured.daemon.messages import PackedDemonstration
from gestured.daemon.publisher import Publisher
from gestured.daemon.sensor_runner import SensorRunner
from gestured.daemon.tasks import first_of
from gestured.models.library.settings import MAX_TAKE_S, EnrollmentError, checked_name
from gestured.sensors.errors import GesturedError
from gestured.sensors.process.shared import Blob

log = logging.getLogger(__name__)

_NO_FRAMES_GRACE_S = 1.0
_CLOSING_S = 0.1
_Shown = tuple[PackedDemonstration, SensorRunner]
_Get = Callable[[Callable[[str], None]], Awaitable[_Shown]]
_Use = Callable[[PackedDemonstration, SensorRunner], Awaitable[dict[str, Any]]]


class EnrollmentHost(Protocol):
    def set_enrolling(self, enrolling: bool) -> None:
        """Meanwhile, gestures are no commands."""

    def may_teach(self, sensor: str) -> bool:
        """Whether the primary person at this sensor is one who may command."""


class Enroller:
    """A job that is waited for ends when its client is `gone`. Otherwise it would store the next movement of anyone."""

    def __init__(
        self,
        runners: Sequence[SensorRunner],
        vocabulary: Vocabulary,
        publisher: Publisher,
        host: EnrollmentHost,
    ) -> None:
        self._runners, self._vocabulary, self._publisher, self._host = runners, vocabulary, publisher, host
        self._job: asyncio.Task[dict[str, Any]] | None = None
        self._cancelled = asyncio.Event()
        self._is_closed = self.live = False

    @property
    def busy(self) -> bool:
        return self._job is not None and not self._job.done()

    async def enroll(self, request: Enroll, track: Blob | None, gone: asyncio.Event) -> dict[str, Any]:
        checked_name(request.name)
        kind = await self._vocabulary.kind_to_teach(request.name, request.kind)

        async def get(announce: Callable[[str], None]) -> _Shown:
            if track is None:
                return await self._record(messages.Record(kind, request.timeout_s), announce)
            return await self._vocabulary.examine(track, request.kind, kind), self._any_runner()

        async def store(shown: PackedDemonstration, runner: SensorRunner) -> dict[str, Any]:
            gesture = await self._vocabulary.add(request.name, shown, request.changes)
            log.info("enrolled %r, a %s", request.name, shown.kind)
            return {"gesture": gesture, "warnings": await runner.review(request.name)}

        return await self._start(request.name, get, store, gone if request.wait else None)

    async def search(self, request: Search, track: Blob | None, gone: asyncio.Event) -> dict[str, Any]:
        """Without a `track`, takes a performance as a live enrolment does. Ranks it, and stores nothing."""
        if track is not None:
            return {"matches": await self._vocabulary.rank(track, request.top)}

        async def rank(shown: PackedDemonstration, _: SensorRunner) -> dict[str, Any]:
            self._set_live(False)  # a first search builds the index, which can take many seconds
            return {"matches": await self._vocabulary.rank(shown.track, request.top)}

        return await self._start(None, partial(self._record, messages.Record(None, request.timeout_s)), rank, gone)

    async def capture(self, request: Capture, gone: asyncio.Event) -> dict[str, Any]:
        """Takes a demonstration and hands it over, to be looked at and then enrolled as a `track`."""

        async def hand_over(shown: PackedDemonstration, _: SensorRunner) -> dict[str, Any]:
            return {"kind": shown.kind, "track": shown.track}

        record = partial(self._record, messages.Record(request.kind, request.timeout_s))
        return await self._start(None, record, hand_over, gone)

    async def close(self) -> None:
        """Cancels, and refuses further jobs. One that has its demonstration finishes without holding a reload up."""
        self._is_closed = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self.cancel(), _CLOSING_S)

    async def cancel(self) -> bool:
        """Whether there was a job that could still be stopped."""
        job = self._job
        if job is None or job.done():
            return False
        self._cancelled.set()
        await asyncio.wait([job])
        return job.exception() is not None

    async def _start(self, name: str | None, get: _Get, use: _Use, gone: asyncio.Event | None) -> dict[str, Any]:
        """Without a client to be `gone`, it is not waited for."""
        if self._is_closed:
            raise Stopping("the daemon is stopping or reloading")
        if self.busy:
            raise Busy("another enrolment or search is under way: wait for it, or cancel it")
        job = secrets.token_hex(4)
        self._cancelled = asyncio.Event()
        self._job = asyncio.create_task(self._run(job, name, get, use, gone))
        self._job.add_done_callback(lambda task: task.cancelled() or task.exception())  # it was published
        return await asyncio.shield(self._job) if gone else {"job": job}

    async def _run(
        self, job: str, name: str | None, get: _Get, use: _Use, gone: asyncio.Event | None
    ) -> dict[str, Any]:
        def announce(state: str, **fields: Any) -> None:
            self._publisher.notice("enrollment/", {"job": job, "name": name, "state": state, **fields})

        try:
            result = await use(*await first_of(self._until_cancelled(gone), get(announce)))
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
            self._host.set_enrolling(live)

    async def _until_cancelled(self, gone: asyncio.Event | None) -> _Shown:
        await first_of(*(event.wait() for event in (self._cancelled, gone) if event))
        cause = "" if self._cancelled.is_set() else ", because its client has gone"
        raise EnrollmentError(f"the enrolment was cancelled{cause}", "cancelled")

    def _any_runner(self) -> SensorRunner:
        return next((runner for runner in self._runners if not runner.ended), self._runners[0])

    async def _record(self, request: messages.Record, announce: Callable[[str], None]) -> _Shown:
        """The first sensor to see a whole demonstration by the operator gives it."""
        self._set_live(True)
        runners = [runner for runner in self._runners if not runner.ended]
        refusals: list[GesturedError] = []

        async def record_at(runner: SensorRunner) -> _Shown:
            try:
                deadline, timeout_s = time.monotonic() + request.timeout_s, request.timeout_s
                while timeout_s > 0:
                    shown = await runner.ask(messages.Record(request.kind, timeout_s))
                    if self._host.may_teach(runner.name):
                        return shown, runner
                    timeout_s = deadline - time.monotonic()
                raise EnrollmentError(f"only a bystander at {runner.name} showed something, and not the operator")
            except GesturedError as refusal:
                refusals.append(refusal)
                if len(refusals) < len(runners):
                    await asyncio.Event().wait()
                raise min(refusals, key=lambda error: error.code == "nobody_seen") from None
            finally:
                runner.tell(messages.StopRecording())

        return await first_of(*map(record_at, runners), self._follow(runners, request.timeout_s, announce))

    @staticmethod
    async def _follow(runners: Sequence[SensorRunner], timeout_s: float, announce: Callable[[str], None]) -> _Shown:
        """Publish progress. Workers keep time by their frames, so without frames it is for us to give up."""
        clock = asyncio.get_running_loop().time
        announce(state := "waiting")
        deadline = clock() + timeout_s + _NO_FRAMES_GRACE_S
        while clock() < deadline + 2 * MAX_TAKE_S:
            await asyncio.sleep(0.05)
            if state != (state := "recording" if any(runner.recording for runner in runners) else "waiting"):
                announce(state)
            states = {runner.state(clock()) for runner in runners}
            if states == {"starting"}:
                deadline = clock() + timeout_s + _NO_FRAMES_GRACE_S
            elif clock() > deadline and "ok" not in states:
                break
        raise EnrollmentError(
            "nobody was seen, because no sensor is giving frames: see `gestured status`", "nobody_seen"
        )
