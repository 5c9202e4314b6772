"""A worker process: frames from a ring, through the tracker and the pipelines, to the supervisor."""

import gc
import os
import select
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

from gestured.daemon import messages
from gestured.daemon.messages import Answer, Processed
from gestured.daemon.ring import RingReader
from gestured.daemon.viewing import viewed
from gestured.models.gestures import Example, Gesture
from gestured.models.observer import Observer
from gestured.models.settings import EnrollmentError
from gestured.pipelines.base import Demonstration, Report
from gestured.pipelines.engine import Engine
from gestured.pipelines.recorder import Recorder
from gestured.pipelines.stream import Stream
from gestured.sensors.errors import GesturedError
from gestured.sensors.frames import Frame
from gestured.sensors.track import Track

_MEMORY_S = 60.0  # in which a false event can still be rejected


class Worker:
    def __init__(self, setup: messages.WorkerSetup, channel: Connection) -> None:
        self._channel = channel
        self._engine = Engine(setup.options)
        self._stream = Stream(self._engine)
        self._observer = Observer(setup.options.needs, setup.has_pictures)
        self._offered: set[str] = set()
        self._past: deque[Frame] = deque()
        self._looks: deque[tuple[int, bool]] = deque(maxlen=64)
        self._examples: dict[str, Example] = {}
        self._recording: tuple[int, Recorder] | None = None
        self._ring = RingReader(setup.ring)
        self._aside, self._sending = ThreadPoolExecutor(1), threading.Lock()
        sys.setswitchinterval(0.0002)  # a frame lets go of the interpreter often, and must get it back soon
        gc.freeze()  # a full collection over the compiler's objects would cost a frame or two

    def serve(self) -> None:
        while True:
            ready, _, _ = select.select([self._channel.fileno(), self._ring.bell], [], [], messages.ALIVE_S)
            if self._ring.bell in ready:
                self._process_frame()
            else:
                self._send(messages.Alive())
            if self._channel.fileno() in ready:
                self._handle(*self._channel.recv())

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
            while self._looks:
                number, depth = self._looks.pop()
                self._send(Answer(number, viewed(captured, frame, depth) | {"scores": self._stream.scores()}))

    def _report(self, report: Report) -> None:
        recording = self._recording is not None and self._recording[1].state == "recording"
        self._send(Processed(report, self._ring.read, self._ring.dropped, recording, self._offered))

    def _advance_recording(self, advance: Callable[[Recorder], Demonstration | None]) -> None:
        if self._recording is None:
            return
        number, recorder = self._recording
        try:
            answer = Answer(number, advance(recorder))
        except EnrollmentError as refusal:
            answer = Answer(number, error=refusal)
        if answer.result or answer.error:
            self._recording = None
            self._send(answer)

    def _handle(self, number: int, request: messages.Request) -> None:
        match request:
            case messages.Record(kind, timeout_s):
                self._recording = number, Recorder(self._engine, kind, timeout_s)
            case messages.StopRecording():
                self._recording = None
            case messages.Look(depth):
                self._looks.append((number, depth))
            case messages.Recall(start, end):
                frames = [frame for frame in self._past if start <= frame.t <= end]
                is_whole = frames and frames[0].t - start < 0.5
                self._send(Answer(number, Example(Track.of(frames).from_zero()) if is_whole else None))
            case messages.Finish():
                self._process_frame()
                self._report(self._stream.finish())
                self._advance_recording(Recorder.finish)
                self._aside.submit(self._send, Answer(number))
            case _:
                self._aside.submit(self._study, number, request)

    def _study(self, number: int, request: messages.Request) -> None:
        """What may take long, beside the frames and in the order in which it was asked."""
        try:
            result: object = None
            match request:
                case messages.Learn():
                    self._learn(request)
                case messages.Examine(track, kind, usual):
                    result = self._engine.examine(track, kind, usual)
                case messages.Review(gesture):
                    result = self._engine.warnings(gesture)
                case messages.Rank(track, top):
                    result = self._engine.rank(track, top)
            self._send(Answer(number, result))
        except GesturedError as refusal:
            self._send(Answer(number, error=refusal))
        except Exception:  # as it would in the main thread, where the supervisor notices
            traceback.print_exc()
            os._exit(1)

    def _learn(self, request: messages.Learn) -> None:
        known = self._examples | {example.id: example for example in request.examples}
        gestures = [
            Gesture(name, settings, tuple(map(known.__getitem__, ids)), tuple(map(known.__getitem__, counter_ids)))
            for name, settings, ids, counter_ids in request.gestures
        ]
        self._examples = {example.id: example for gesture in gestures for example in gesture.material}
        self._engine.learn(gestures)
        self._engine.prepare()

    def _send(self, message: Answer | Processed | messages.Alive) -> None:
        with self._sending:
            self._channel.send(message)


def _offered(frame: Frame) -> set[str]:
    kinds = {
        "color": frame.color is not None,
        "depth": frame.depth is not None or frame.shot is not None,
        "landmarks": frame.people is not None,
    }
    return {kind for kind, present in kinds.items() if present}
