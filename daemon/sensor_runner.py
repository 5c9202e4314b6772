"""One sensor with its ring and its worker: kept running, and watched."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn, Protocol

from gestured.daemon import messages
from gestured.daemon.process.child import Child, ChildDied, Starter, new_interpreter, spawned
from gestured.daemon.process.helper import STARTING_S, TRANSIENT_CODES, Backoff
from gestured.daemon.ring import Ring
from gestured.daemon.snapshot import Snapshot
from gestured.daemon.tasks import first_of
from gestured.pipelines.candidates import Report
from gestured.pipelines.coverage import Coverage
from gestured.pipelines.options import Options
from gestured.pipelines.registry import DEPTH_PIPELINES, Input
from gestured.sensors.errors import GesturedError
from gestured.sensors.registry import CAMERAS
from gestured.sensors.settings import Source

log = logging.getLogger(__name__)

_STALE_S = 0.5  # three frames of the slowest source
_STABLE_S = 0.8  # an attempt that gave frames after this long had worked, so the next one follows at once
_STARTING_S = {"worker": STARTING_S, "sensor": 30.0}
_TIMEOUT_S = {"worker": 0.8, "sensor": 1.2}  # for how long a child may be silent
_LEARNING_TIMEOUT_S = 5.0  # a worker that was killed for being busy would only have to learn it all again
_SETTLED_FRAMES = 30  # by when a source has given each kind of input that it has
_STATISTICS_FRAMES = 300


class _Timing(NamedTuple):
    """Of a report. It stands for several `frames` if the worker passed over some."""

    t: float
    latency_s: float
    frames: int


class RunnerListener(Protocol):
    def on_report(self, report: Report) -> None: ...

    def on_fault(self, sensor: str) -> None:
        """Frames have stopped. It is called before anything is restarted."""

    def on_new_worker(self, sensor: str) -> None: ...


class SensorRunner:
    """`snapshot` gives the latest gestures."""

    def __init__(
        self,
        name: str,
        source: Source,
        options: Options,
        snapshot: Callable[[], Snapshot],
        fork: Starter,
        listener: RunnerListener,
    ) -> None:
        self.name, self._source, self._options = name, source, options
        self._listener = listener
        self._ring = Ring.create()
        self._snapshot, self._fork = snapshot, fork
        self._learned: Snapshot | None = None
        self._learning = asyncio.Lock()
        self.coverage: Coverage | None = None
        self.learning_error: str | None = None
        self._backoffs = {"worker": Backoff(), "sensor": Backoff()}
        self._worker: Child | None = None
        self._worker_ready = asyncio.Event()
        self._errors: dict[str, str] = {}
        self._frames: deque[_Timing] = deque(maxlen=_STATISTICS_FRAMES)
        self._read = self._dropped = self._dropped_before = self._stale = 0
        self._failed_t = 0.0
        self.recording = False
        self._offered: set[str] | None = None
        self._ended = asyncio.Event()

    @property
    def plays_a_file(self) -> bool:
        return self._source.kind == "recording"

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    @property
    def is_working(self) -> bool:
        """Its worker answers, whether or not the camera is there."""
        return self._worker_ready.is_set()

    @property
    def inputs(self) -> set[Input] | None:
        """What gestures can be spotted in, or None while that is not known."""
        if self._offered is None or len(self._frames) < _SETTLED_FRAMES:
            return None
        return {"depth" if kind == "depth" else "landmarks" for kind in self._offered}

    def failures(self) -> list[str]:
        return [f"{self.name}: {error}" for error in self._errors.values()]

    async def run(self) -> None:
        """Returns at the end of a recording. Raises if a recording, or the installation, is unusable."""
        try:
            await first_of(self._keep("worker", self._run_worker), self._keep("sensor", self._run_sensor))
        finally:
            self._ended.set()

    async def ask(self, request: messages.WorkerRequest) -> Any:
        """Waits for a worker that is still starting."""
        await first_of(self._worker_ready.wait(), self._ended.wait())
        if self._worker is None:
            raise ChildDied(f"{self.name} has stopped")
        return await self._worker.ask(request)

    async def review(self, name: str) -> list[str]:
        try:
            return list(await self.ask(messages.Review(name)))
        except GesturedError as error:
            return [f"it is stored, but could not be compared with the other gestures: {error}"]

    def tell(self, request: messages.WorkerRequest) -> None:
        if self._worker:
            self._worker.tell(request)

    async def catch_up(self) -> None:
        """Returns when the latest gestures are live. A worker that starts later gets them first of all."""
        try:
            await self._learn()
        except ChildDied:
            pass
        except GesturedError as error:  # such as too little memory, which a new worker would lack too
            self.learning_error = str(error)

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
        while True:
            started = time.monotonic()
            try:
                return await attempt()
            except GesturedError as error:
                # A camera may be plugged in later, and a crash may not recur. Nothing else gets better by itself.
                if error.code not in TRANSIENT_CODES and (role != "sensor" or self.plays_a_file):
                    raise
                self._fail(role, error)
            await self._backoffs[role].pause(had_worked=bool(self._frames) and self._frames[-1].t > started + _STABLE_S)

    def _fail(self, role: str, error: GesturedError) -> None:
        if self._errors.get(role) != str(error):
            log.warning("%s: %s (trying again until it works)", self.name, error)
            self._errors[role], self._failed_t = str(error), time.monotonic()
            self._listener.on_fault(self.name)

    async def _watch(self, role: str, child: Child) -> NoReturn:
        """Subscribers hear of a failure before the process is ended, which can take a while in a driver."""
        try:
            await child.watch(_STARTING_S[role], lambda: self._timeout_s(role))
        except ChildDied as error:
            self._fail(role, error)
            raise

    def _timeout_s(self, role: str) -> float:
        if role == "worker" and self._learning.locked():
            return _LEARNING_TIMEOUT_S
        camera = CAMERAS.get(self._source.kind) if role == "sensor" else None
        return ((camera and camera.timeout_s) or _TIMEOUT_S[role]) + self._backoffs[role].extra_timeout_s

    async def _learn(self) -> None:
        """Changes that come meanwhile are learned together afterwards."""
        async with self._learning:
            if self._worker and self._learned is not (snapshot := self._snapshot()):
                self.coverage = await self._worker.ask(messages.Learn(snapshot))
                self._learned, self.learning_error = snapshot, None

    async def _run_worker(self) -> None:
        async def work(worker: Child) -> None:
            await worker.ask(messages.WorkerSetup(self.name, self._options, self._ring, not self._source.is_track))
            self._worker, self._learned, self._dropped_before, self._read = worker, None, self._dropped, 0
            await self._learn()
            self._listener.on_new_worker(self.name)
            self._errors.pop("worker", None)
            self._worker_ready.set()
            await asyncio.Event().wait()

        async with spawned("worker", self.name, self._fork, self._on_frame) as worker:
            try:
                await first_of(work(worker), self._watch("worker", worker))
            finally:
                self._worker = None
                self._worker_ready.clear()

    async def _run_sensor(self) -> None:
        async with spawned("sensor", self.name, new_interpreter) as sensor:
            setup = messages.SensorSetup(self.name, self._source, self._ring)
            await first_of(sensor.ask(setup), self._watch("sensor", sensor))
            self._source = await first_of(sensor.ask(messages.Identify()), self._watch("sensor", sensor))
            await self._worker_ready.wait()
            await first_of(sensor.ask(messages.Play()), self._watch("sensor", sensor))
        with suppress(ChildDied):
            await self.ask(messages.Finish())

    def _on_frame(self, processed: messages.Processed) -> None:
        report, frames, self._read = processed.report, processed.read - self._read, processed.read
        if time.monotonic() - report.t > _STALE_S:  # a robot must not act on it, nor take it as a renewal
            self._stale += 1
            return
        if not self._worker_ready.is_set():  # it does not know the gestures yet
            return
        self._listener.on_report(report)
        if self._errors and report.t > self._failed_t:
            log.info("%s: working again", self.name)
            self._errors.clear()
        self._frames.append(_Timing(report.t, time.monotonic() - report.t, frames))
        self._dropped = self._dropped_before + processed.dropped
        self.recording, self._offered = processed.recording, processed.offered


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 1)
