"""A worker process: frames from a ring, through the tracker and the pipelines, to the supervisor."""

import gc
import select
from collections.abc import Callable
from multiprocessing.connection import Connection

from gestured.daemon import messages
from gestured.daemon.messages import Answer, Processed
from gestured.daemon.ring import RingReader
from gestured.models.gestures import Example, Gesture
from gestured.models.settings import EnrollmentError
from gestured.pipelines.base import Demonstration
from gestured.pipelines.engine import Engine, Stream
from gestured.pipelines.recorder import Recorder
from gestured.sensors.frames import Frame


class Worker:
    def __init__(self, setup: messages.WorkerSetup, channel: Connection) -> None:
        self._channel = channel
        self._engine = Engine(setup.options)
        self._stream = Stream(self._engine)
        self._observe: Callable[[Frame], Frame] = lambda frame: frame
        if setup.needs_tracker:
            from gestured.models.tracker import Tracker  # slow to load, and landmark tracks do without

            self._observe = Tracker().observe
        self._examples: dict[str, Example] = {}
        self._recording: tuple[int, Recorder] | None = None
        self._ring = RingReader(setup.ring, setup.reader)
        gc.freeze()  # a full collection over the compiler's objects would cost a frame or two

    def serve(self) -> None:
        while True:
            ready, _, _ = select.select([self._channel.fileno(), self._ring.bell], [], [])
            if self._ring.bell in ready:
                self._process_frame()
            if self._channel.fileno() in ready:
                self._handle(*self._channel.recv())

    def _process_frame(self) -> None:
        with self._ring.borrow() as captured:
            if captured is None:
                return
            frame = self._observe(captured)
            recording = self._recording is not None and self._recording[1].state == "recording"
            self._channel.send(Processed(self._stream.step(frame), self._ring.dropped, recording))
            self._advance_recording(lambda recorder: recorder.step(frame))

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
            self._channel.send(answer)

    def _handle(self, number: int, request: messages.Request) -> None:
        answer = Answer(number)
        match request:
            case messages.Learn():
                self._learn(request)
            case messages.Examine(track, kind, usual):
                try:
                    answer = Answer(number, self._engine.examine(track, kind, usual))
                except EnrollmentError as refusal:
                    answer = Answer(number, error=refusal)
            case messages.Review(gesture):
                answer = Answer(number, self._engine.warnings(gesture))
            case messages.Record(kind, timeout_s):
                self._recording = number, Recorder(self._engine, kind, timeout_s)
                return
            case messages.StopRecording():
                self._recording = None
            case messages.Finish():
                self._process_frame()
                self._channel.send(Processed(self._stream.finish(), self._ring.dropped, False))
                self._advance_recording(Recorder.finish)
        self._channel.send(answer)

    def _learn(self, request: messages.Learn) -> None:
        known = self._examples | {example.id: example for example in request.examples}
        gestures = [
            Gesture(name, settings, tuple(known[id_] for id_ in ids)) for name, settings, ids in request.gestures
        ]
        self._examples = {example.id: example for gesture in gestures for example in gesture.examples}
        self._engine.learn(gestures)
        for pipeline in self._engine.pipelines:
            pipeline.watch()  # builds its templates now, so that "live" is true when we answer
