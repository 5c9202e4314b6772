"""What the depth pipelines cost on one core, beside the literal ALSTF: `python -m benchmarks.rgbd`."""

import time
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from benchmarks.setting import DATA, one_core
from gestured import Clip, Recognizer
from gestured.evaluation.suite import read_suite
from gestured.models.tracking.depth_crop import DepthCropper
from gestured.pipelines.engine import Engine
from gestured.pipelines.matching.ranking import nearest
from gestured.pipelines.options import Options
from gestured.pipelines.rgbd.views import DepthMethod
from gestured.sensors.source import open_recording
from tests.pipelines.rgbd import literal_alstf as literal

ROWS = read_suite(DATA / "cgd-cut.csv")
STREAMS = [list(open_recording(DATA / f"cgd/{number}.avi").frames()) for number in (16, 21)]


def cpu_ms(action):
    started = time.thread_time()
    action()
    return 1000 * (time.thread_time() - started)


def frame_costs(gestures, pipelines, streams, skipping=True):
    """From pictures to candidates: the mean milliseconds of a moving frame, of a static one, and of all."""
    engine, costs = Engine(Options(pipelines=pipelines)), {True: [], False: []}
    engine.learn(gestures)
    for frames in streams:
        stream, cropper, last = engine.stream("cam"), DepthCropper(skipping), None
        for frame in frames:
            started = time.thread_time()
            stream.step(filmed := cropper.observe(frame))
            costs[filmed.crop is last].append(1000 * (time.thread_time() - started))
            last = filmed.crop
    return [np.mean(some or [np.nan]) for some in (costs[False], costs[True], costs[False] + costs[True])]


def literal_bags(frames):
    greys = [cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY) for frame in frames]
    pairs = [(a, x.depth, b, y.depth) for (a, x), (b, y) in pairwise(zip(greys, frames, strict=True))]
    return [literal.descriptors(*pair) for pair in pairs if not literal.is_static(pair[0], pair[2])]


def literal_accuracy():
    """The paper's bag of words and nearest neighbour. Also its milliseconds a moving frame."""
    started, bags = time.thread_time(), {}
    for row in ROWS:
        bags[row] = literal_bags(list(open_recording(row.file).frames(row.start, row.end)))
    each_ms = 1000 * (time.thread_time() - started) / sum(map(len, bags.values()))
    enrolled = [row for row in ROWS if row.role == "enroll"]
    known = np.concatenate([found for row in enrolled for found in bags[row]])
    words = cv2.kmeans(known, len(known) // 2, None, (cv2.TERM_CRITERIA_MAX_ITER, 5, 0), 1, cv2.KMEANS_RANDOM_CENTERS)[
        2
    ]
    counts = {}
    for row, found in bags.items():
        closeness = np.concatenate(found) @ words.T - (words**2).sum(axis=1) / 2
        counts[row] = np.sqrt(np.bincount(closeness.argmax(axis=1), minlength=len(words)) / len(closeness))
    tests = [row for row in ROWS if row.role == "rank"]
    return each_ms, np.mean([max(enrolled, key=lambda e: counts[e] @ counts[row]).label == row.label for row in tests])


def main():
    one_core()
    recognizer = Recognizer(["alstf", "voting"])
    for copy, row in ((copy, row) for copy in "ab" for row in ROWS if row.role == "enroll"):
        recognizer.enroll(row.label + copy, Clip(row.file))
    gestures = list(recognizer.library.gestures.values())

    def larger(frame):
        size = 640, 480
        return replace(frame, color=cv2.resize(frame.color, size), depth=cv2.resize(frame.depth, size, interpolation=0))

    still = [[replace(STREAMS[0][0], t=number / 10) for number in range(600)]]
    moving, _, mean = frame_costs(gestures, ("alstf",), STREAMS)
    print(f"alstf with {len(gestures)} gestures, a moving frame: {moving:.2f} ms")
    print(f"  a static frame: {frame_costs(gestures, ('alstf',), still)[1]:.3f} ms")
    print(f"  at 640×480: {frame_costs(gestures, ('alstf',), [list(map(larger, s)) for s in STREAMS])[0]:.2f} ms")
    print(f"  with voting: {frame_costs(gestures, ('alstf', 'voting'), STREAMS)[0]:.2f} ms")
    print(
        f"  gesturing: {mean:.2f} ms a frame, and {frame_costs(gestures, ('alstf',), STREAMS, False)[2]:.2f} unskipped"
    )
    print(f"  a still scene without skipping: {frame_costs(gestures, ('alstf',), still, False)[2]:.2f} ms")

    recognizer.spot(Clip(DATA / "cgd/16.avi", 0, 1))
    (take := Clip(DATA / "cgd/16.avi", 3.3, 6.7)).seen(Options(pipelines=("alstf",)).tracking)
    print(f"a 21st gesture is live after {cpu_ms(lambda: recognizer.enroll('new', take).warnings):.0f} ms")

    index, costs = DepthMethod(True, True).index(gestures), []
    for row in ROWS[10:40]:
        search = index.find(Clip(row.file, row.start, row.end).seen(Options(pipelines=("voting",)).tracking))
        exact = search.distances(np.arange(len(gestures)))
        costs.append(
            [
                np.mean(search.bounds > exact.min()),
                *(cpu_ms(lambda s=search, top=top: nearest([s], [1], top)) for top in (1, None)),
            ]
        )
    print(
        "UB_Pro skips {:.0%} of the alignments for the best match: {:.2f} ms, and {:.2f} without".format(
            *np.mean(costs, axis=0)
        )
    )
    print("the literal version: {:.1f} ms a moving frame, {:.1%} on cgd-cut".format(*literal_accuracy()))


if __name__ == "__main__":
    main()
