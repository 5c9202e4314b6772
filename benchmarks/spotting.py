"""What spotting costs with many gestures, and over many hours: `python -m benchmarks.spotting [HOURS]`."""

import sys
import time
from dataclasses import replace

import numpy as np

from benchmarks.setting import DATA, one_core, resident_mb
from gestured import Clip, Recognizer
from gestured.pipelines.decision.decider import Decider
from gestured.pipelines.engine import Engine
from gestured.pipelines.options import OperatorOptions, Options


def listener(gestures):
    """What a worker and the supervisor do with each frame."""
    engine, decider = Engine(Options()), Decider("run", OperatorOptions())
    engine.learn(gestures)
    decider.learn({gesture.name: gesture.settings for gesture in gestures})
    stream = engine.stream("cam")
    return lambda frame: decider.step(stream.step(frame))


def endless(clips):
    """Real people gesturing without a break, at 30 fps. Each clip is a new person."""
    offset, person = 0.0, 0
    while True:
        for clip in clips:
            person += 1
            for frame in clip.frames():
                yield replace(frame, t=offset + frame.t, people=tuple(replace(p, id=person) for p in frame.people))
            offset += clip.duration + 0.1


def main(hours):
    one_core()
    files = sorted((DATA / "msrc12").glob("*.npz"))
    streams = [Clip(file) for file in files if "demo" not in file.name]
    recognizer = Recognizer()
    for file in (file for file in files if "demo" in file.name):
        recognizer.enroll(file.stem, Clip(file))
    gestures = list(recognizer.library.gestures.values())
    for count in (1, 10, 100, 1000):
        hear = listener([replace(gestures[n % len(gestures)], name=str(n)) for n in range(count)])
        costs = []
        for _, frame in zip(range(20_000), endless(streams[::5]), strict=False):
            started = time.thread_time()
            hear(frame)
            costs.append(1000 * (time.thread_time() - started))
        print(f"{count:5} gestures: mean {np.mean(costs[1:]):.3f} ms a frame, p99 {np.percentile(costs, 99):.3f} ms")

    hear, hour, events = listener(gestures[:100]), 1, 0
    for frame in endless(streams):
        events += len(hear(frame))
        if frame.t >= 3600 * hour:
            print(f"after {hour:2} h of stream and {events} events: {resident_mb():.1f} MB", flush=True)
            if (hour := hour + 1) > hours:
                break


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
