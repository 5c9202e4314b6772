"""One sensor with its ring and its worker: kept running, and watched."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from gestured.daemon import messages
from gestured.daemon.child import Child, ChildDied, spawned
from gestured.daemon.ring import Ring
from gestured.daemon.tasks import first_of
from gestured.models.gestures import Gesture
from gestured.pipelines.base import Report
from gestured.pipelines.options import DEPTH_PIPELINES, Options
from gestured.sensors.errors import GesturedError
from gestured.sensors.settings import Source

log = logging.getLogger(__name__)

_STALE_S = 0.5  # three frames of the slowest source
_FIRST_RETRY_S, _LAST_RETRY_S, _STABLE_S = 0.1, 4.0, 3.0
# For how long a child may be silent while it starts, which may mean compiling, and afterwards.
_PATIENCE_S = {"worker": (180.0, 1.2), "sensor": (30.0, 2.0)}
_STATISTICS_FRAMES = 300


class _Timing(NamedTuple):
    """Of a report. It stands for several `frames` if the worker passed over some."""

    t: float
    latency_s: float
    frames: int


class Station:
    """`on_fault` is called when frames stop, before anything is restarted."""

    def __init__(
        self,
        name: str,
        source: Source,
        options: Options,
        on_report: Callable[[Report], None],
        on_fault: Callable[[str], None],
    ) -> None:
        self.name, self._source, self._options = name, source, options
        self._on_report, self._on_fault = on_report, on_fault
        self._ring = Ring.create()
        self._gestures: Sequence[Gesture] = ()
        self._sent_examples: set[str] = set()
        self._worker: Child | None = None
        self._worker_ready = asyncio.Event()
        self._errors: dict[str, str] = {}
        self._frames: deque[_Timing] = deque(maxlen=_STATISTICS_FRAMES)
        self._read = self._dropped = self._dropped_before = self._stale = 0
        self._failed_t = 0.0
        self.operator: int | None = None
        self.recording = False
        self._offered: set[str] | None = None
        self._ended = asyncio.Event()

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    @property
    def is_working(self) -> bool:
        """Its worker answers, whether or not the camera is there."""
        return self._worker_ready.is_set()

    async def run(self) -> None:
        """Returns at the end of a recording. Raises if a recording, or the installation, is unusable."""
        try:
            await first_of(self._keep("worker", self._run_worker), self._keep("sensor", self._run_sensor))
        finally:
            self._ended.set()

    def close(self) -> None:
        self._ring.close()

    async def ask(self, request: messages.Request) -> Any:
        """Waits for a worker that is still starting."""
        await first_of(self._worker_ready.wait(), self._ended.wait())
        if self._worker is None:
            raise ChildDied(f"{self.name} has stopped")
        return await self._worker.ask(request)

    async def review(self, gesture: Gesture) -> list[str]:
        try:
            return list(await self.ask(messages.Review(gesture)))
        except ChildDied as error:
            return [f"it is stored, but could not be compared with the other gestures: {error}"]

    def tell(self, request: messages.Request) -> None:
        if self._worker:
            self._worker.tell(request)

    async def learn(self, gestures: Sequence[Gesture]) -> None:
        """Returns when the gestures are live. A worker that starts later gets them first of all."""
        self._gestures = gestures
        if self._worker:
            with suppress(ChildDied):
                await self._worker.ask(self._lesson())

    def state(self, now: float) -> str:
        if self._frames and now - self._frames[-1].t < _STALE_S and not self._errors:
            return "ok"
        return "degraded" if self._frames or self._errors or self._stale else "starting"

    def health(self, now: float) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        """The sensor's, and each pipeline's."""
        count, captured_t = self._ring.newest()
        processed_t = self._frames[-1].t if self._frames else None
        worker = {"age_ms": _ms(now - processed_t) if processed_t else None, "error": self._errors.get("worker")}
        return (
            {"age_ms": _ms(now - captured_t) if count else None, "frames": count, "error": self._errors.get("sensor")},
            {name: self._unusable(name) or worker for name in self._options.pipelines},
        )

    def _unusable(self, pipeline: str) -> dict[str, Any] | None:
        needed = {"depth"} if pipeline in DEPTH_PIPELINES else {"color", "landmarks"}
        if self._offered is None or needed & self._offered:
            return None
        return {"age_ms": None, "error": f"it needs {' or '.join(sorted(needed))}, which {self.name} does not give"}

    def statistics(self, now: float) -> dict[str, Any]:
        recent = [timing for timing in self._frames if now - timing.t < 3]
        seconds = recent[-1].t - recent[0].t if recent else 0
        latencies = sorted(timing.latency_s for timing in self._frames)
        return {
            "fps": round(sum(timing.frames for timing in recent[1:]) / seconds, 1) if seconds else 0.0,
            "dropped": self._dropped + self._stale,
            "latency_ms": {
                name: _ms(latencies[int(share * len(latencies))]) if latencies else None
                for name, share in (("median", 0.5), ("p99", 0.99))
            },
        }

    async def _keep(self, role: str, attempt: Callable[[], Awaitable[None]]) -> None:
        delay_s = _FIRST_RETRY_S
        while True:
            started = time.monotonic()
            try:
                return await attempt()
            except GesturedError as error:
                # A camera may be plugged in later, and a crash may not recur. Nothing else gets better by itself.
                if not isinstance(error, ChildDied) and (role != "sensor" or self._source.kind == "recording"):
                    raise
                self._fail(role, error)
            delay_s = _FIRST_RETRY_S if time.monotonic() - started > _STABLE_S else min(2 * delay_s, _LAST_RETRY_S)
            await asyncio.sleep(delay_s)

    def _fail(self, role: str, error: GesturedError) -> None:
        if self._errors.get(role) != str(error):
            log.warning("%s: %s (trying again until it works)", self.name, error)
            self._errors[role], self._failed_t = str(error), time.monotonic()
            self._on_fault(self.name)

    async def _watch(self, role: str, child: Child) -> NoReturn:
        """Subscribers hear of a failure before the process is ended, which can take a while in a driver."""
        try:
            await child.watch(*_PATIENCE_S[role])
        except ChildDied as error:
            self._fail(role, error)
            raise

    async def _run_worker(self) -> None:
        async def work(worker: Child) -> None:
            await worker.ask(messages.WorkerSetup(self._options, self._ring, not self._source.is_track))
            self._worker, self._sent_examples, self._dropped_before = worker, set(), self._dropped
            self._read = 0
            await worker.ask(self._lesson())
            self._errors.pop("worker", None)
            self._worker_ready.set()
            await asyncio.Event().wait()

        async with spawned("worker", self.name, self._ring.descriptors, self._on_frame) as worker:
            try:
                await first_of(work(worker), self._watch("worker", worker))
            finally:
                self._worker, self.operator = None, None
                self._worker_ready.clear()

    async def _run_sensor(self) -> None:
        async with spawned("sensor", self.name, self._ring.descriptors) as sensor:
            setup = messages.SensorSetup(self.name, self._source, self._ring)
            self._source = await first_of(sensor.ask(setup), self._watch("sensor", sensor))
            await self._worker_ready.wait()
            await first_of(sensor.ask(messages.Play()), self._watch("sensor", sensor))
        with suppress(ChildDied):
            await self.ask(messages.Finish())

    def _lesson(self) -> messages.Learn:
        examples = {example.id: example for gesture in self._gestures for example in gesture.material}
        new = [example for id_, example in examples.items() if id_ not in self._sent_examples]
        self._sent_examples = set(examples)
        ids = [
            (g.name, g.settings, [e.id for e in g.examples], [e.id for e in g.counterexamples]) for g in self._gestures
        ]
        return messages.Learn(ids, new)

    def _on_frame(self, processed: messages.Processed) -> None:
        report, frames, self._read = processed.report, processed.read - self._read, processed.read
        if time.monotonic() - report.t > _STALE_S:  # a robot must not act on it, nor take it as a renewal
            self._stale += 1
            return
        if not self._worker_ready.is_set():  # it does not know the gestures yet
            return
        self._on_report(report)
        if self._errors and report.t > self._failed_t:
            log.info("%s: working again", self.name)
            self._errors.clear()
        self._frames.append(_Timing(report.t, time.monotonic() - report.t, frames))
        self._dropped = self._dropped_before + processed.dropped
        self.operator = report.operator
        self.recording, self._offered = processed.recording, processed.offered


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 1)
