"""A worker process: frames from a ring, through the tracker and the pipelines, to the supervisor."""

import gc
import select
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import NoReturn

import msgspec

from gestured.daemon import messages
from gestured.daemon.messages import PackedDemonstration, Processed
from gestured.daemon.ring import RingReader
from gestured.daemon.snapshot import Snapshot
from gestured.daemon.viewing import viewed
from gestured.models.library.gestures import Gesture
from gestured.models.library.settings import EnrollmentError
from gestured.pipelines.candidates import Report
from gestured.pipelines.coverage import Coverage
from gestured.pipelines.engine import Engine
from gestured.pipelines.enrollment.recorder import Recorder
from gestured.pipelines.observer import Observer
from gestured.pipelines.protocol import Demonstration
from gestured.pipelines.scheduling import processing_frame
from gestured.sensors.frames import Frame
from gestured.sensors.process.channel import ALIVE_S, Alive, Answer, Channel
from gestured.sensors.process.shared import Blob
from gestured.sensors.track import Track

_MEMORY_S = 60.0  # in which a false event can still be rejected
_MAX_MISSING_S = 0.5  # at the start of what is asked for, of which the first 0.4 s are only a margin


class Worker:
    def __init__(self, channel: Channel, setup: messages.WorkerSetup) -> None:
        self._channel = channel
        self._engine = Engine(setup.options)
        self._stream = self._engine.stream(setup.sensor)
        self._observer = Observer(setup.options.tracking, setup.has_pictures)
        self._offered: set[str] = set()
        self._past: deque[Frame] = deque()
        self._view_requests: deque[tuple[int, messages.GetView]] = deque(maxlen=64)
        self._gestures: dict[str, Gesture] = {}
        self._has_learned = False
        self._recording: tuple[int, Recorder] | None = None
        self._ring = RingReader(setup.ring)
        self._background = ThreadPoolExecutor(1)
        sys.setswitchinterval(0.0002)  # a frame lets go of the interpreter often, and must get it back soon

    def serve(self) -> NoReturn:
        while True:
            ready, _, _ = select.select([self._channel.fileno(), self._ring.notifier], [], [], ALIVE_S)
            if self._ring.notifier in ready:
                # The first learning does not pause for frames, since they give no events until it is done.
                with processing_frame() if self._has_learned else nullcontext():
                    self._process_frame()
            else:
                self._channel.send(Alive())
            if self._channel.fileno() in ready:
                self._handle(*self._channel.receive())

    def _process_frame(self) -> None:
        with self._ring.borrow() as captured:
            if captured is None or (frame := self._observer.observe(captured)) is None:
                return
            self._offered |= _offered(captured)
            self._report(self._stream.step(frame))
            self._advance_recording(lambda recorder: recorder.step(frame))
            self._past.append(frame)
            while frame.t - self._past[0].t > _MEMORY_S:
                self._past.popleft()
            if self._view_requests:
                self._answer_views(captured, frame)

    def _answer_views(self, captured: Frame, frame: Frame) -> None:
        """Each picture is made once, however many clients wait for it."""
        fields, replies = {"ok": True, "sensor": frame.sensor, "scores": self._stream.scores()}, {}
        while self._view_requests:
            number, request = self._view_requests.pop()
            if request not in replies:
                view = viewed(captured, frame, request.depth, request.has_operator)
                replies[request] = Blob.of(msgspec.json.encode(fields | view))
            self._channel.send(Answer(number, replies[request]))

    def _report(self, report: Report) -> None:
        recording = self._recording is not None and self._recording[1].state == "recording"
        self._channel.send(Processed(report, self._ring.read, self._ring.dropped, recording, self._offered))

    def _advance_recording(self, advance: Callable[[Recorder], Demonstration | None]) -> None:
        if self._recording is None:
            return
        number, recorder = self._recording
        try:
            if shown := advance(recorder):
                self._recording = None
                self._answer_in_background(number, lambda: PackedDemonstration.of(shown))
        except EnrollmentError as refusal:
            self._recording = None
            self._channel.send(Answer(number, error=refusal))

    def _handle(self, number: int, request: messages.WorkerRequest) -> None:
        match request:
            case messages.Record(kind, timeout_s):
                self._recording = number, Recorder(self._engine, kind, timeout_s)
            case messages.StopRecording():
                self._recording = None
            case messages.GetView():
                self._view_requests.append((number, request))
            case messages.SetPrimary(person):
                self._observer.set_primary(person)
            case messages.GetTrack(person, start, end):
                frames = [frame for frame in self._past if start <= frame.t <= end]
                is_whole = frames and frames[0].t - start < _MAX_MISSING_S
                self._answer_in_background(number, lambda: _packed_track(frames, person) if is_whole else None)
            case messages.Finish():
                self._process_frame()
                self._report(self._stream.finish())
                self._advance_recording(Recorder.finish)
                self._answer_in_background(number, lambda: None)
            case messages.Learn(snapshot):
                self._answer_in_background(number, lambda: self._learn(snapshot))
            case messages.Review(name):
                self._answer_in_background(number, lambda: self._review(name))

    def _answer_in_background(self, number: int, work: Callable[[], object]) -> None:
        """What may take long, beside the frames and in the order in which it was asked."""
        self._background.submit(self._channel.answer, number, work)

    def _learn(self, snapshot: Snapshot) -> Coverage:
        with _exempt_from_collection():
            self._gestures = snapshot.gestures(self._gestures.values())
            usable = dict(self._gestures)
            try:
                self._engine.learn(list(usable.values())).prepare()
            except Exception:  # an example that the pipelines fail on must not cost the other gestures
                traceback.print_exc()
                usable = {name: gesture for name, gesture in usable.items() if self._can_learn(gesture)}
                self._engine.learn(list(usable.values())).prepare()
            self._has_learned = True
            enabled = (gesture for gesture in self._gestures.values() if gesture.settings.enabled)
            return Coverage.of({g.name: self._engine.inputs(g) if g.name in usable else frozenset() for g in enabled})

    def _can_learn(self, gesture: Gesture) -> bool:
        try:
            Engine(self._engine.options).learn([gesture]).prepare()
        except Exception:
            return False
        return True

    def _review(self, name: str) -> list[str]:
        return self._engine.warnings(self._gestures[name]) if name in self._gestures else []


@contextmanager
def _exempt_from_collection() -> Iterator[None]:
    """Exempts the objects made meanwhile from garbage collection, which for a large library would stall frames."""
    gc.collect()  # quick, as only what came since the last time is looked at
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _packed_track(frames: list[Frame], person: int) -> Blob:
    return Blob.of(Track.of([frame.of_person(person) for frame in frames]).from_zero().to_bytes())


def _offered(frame: Frame) -> set[str]:
    kinds = {
        "color": frame.color is not None,
        "depth": frame.depth is not None or frame.crop is not None,
        "landmarks": frame.people is not None,
    }
    return {kind for kind, present in kinds.items() if present}
