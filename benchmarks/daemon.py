"""The whole daemon with every pipeline, and its commands: `python -m benchmarks.daemon`.

The scene is twenty real signers, one after the other, at 640×480 and 30 fps. They were filmed without depth, so that is
made from their outline.
"""

import os
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from mediapipe.python.solutions import holistic, selfie_segmentation

from benchmarks.setting import DATA, usage
from gestured import Clip, Recognizer
from gestured.models.stored import StoredLibrary
from gestured.sensors.frames import Frame
from gestured.sensors.source import open_recording
from tests.harness import Daemon, gestured, write_video

SECONDS = 20


def written(path, frames, depth=True):
    write_video(path, [frame.color for frame in frames])
    if depth:
        write_video(
            path.with_suffix(".depth.nut"), [frame.depth for frame in frames], 30, "rawvideo", ("gray16le",) * 2
        )
    return path


def signs():
    with selfie_segmentation.SelfieSegmentation(1) as outliner:
        for file in sorted(DATA.glob("intel/*.mkv")):
            frames = []
            for frame in open_recording(file).frames():
                inside = outliner.process(frame.color).segmentation_mask > 0.5
                relief = cv2.GaussianBlur(frame.color[..., 0], (0, 0), 3)
                frames.append(
                    replace(frame, depth=np.where(inside, 1500 - relief.astype(np.uint16), 2600).astype(np.uint16))
                )
            yield file.stem, frames


def watched(title, home, source, library):
    started = time.monotonic()
    with Daemon(home, "--source", source, "--library", library, "--loop") as daemon:
        ready_s = time.monotonic() - started
        time.sleep(2)
        (before, *_), (first,) = usage(daemon), daemon.ask(op="status")["sensors"].values()
        latencies = []
        for _ in range(SECONDS // 10):
            time.sleep(10)
            (last,) = daemon.ask(op="status")["sensors"].values()
            latencies.append(list(last["latency_ms"].values()))
        after, megabytes, _ = usage(daemon)
        dropped = (last["dropped"] - first["dropped"]) / (last["frames"] - first["frames"])
        median, p99 = np.mean(latencies, axis=0)
        print(f"{title}: {dropped:.1%} dropped, {(after - before) / SECONDS:.2f} cores, {megabytes:.0f} MB, ", end="")
        print(f"latency {median:.0f} ms, p99 {p99:.0f} ms, ready in {ready_s:.1f} s", flush=True)
        return {name: timed(name, "--control", daemon.control) for name in ("status", "list", "--help")}


def timed(*arguments):
    started = time.monotonic()
    gestured(*arguments)
    return round(time.monotonic() - started, 2)


def main(home):
    recognizer, scene = Recognizer(library=home / "20.db"), []
    for name, frames in signs():
        recognizer.enroll(name, Clip(written(home / f"{name}.mkv", frames)))
        scene += frames
    scene = scene[: 32 * 30]
    gestures = list(recognizer.library.gestures.values())
    # Shifted in time, or they would be one example to the daemon.
    copies = [
        replace(
            g, name=f"{g.name}{n}", examples=tuple(replace(e, track=e.track.between(n / 30, None)) for e in g.examples)
        )
        for n in range(10)
        for g in gestures
    ]
    StoredLibrary(home / "200.db").merge(copies, "refuse")
    rgbd, webcam = written(home / "rgbd.mkv", scene), written(home / "webcam.mkv", scene, depth=False)
    empty = Frame(0, np.full_like(scene[0].color, 120), np.full_like(scene[0].depth, 2600))

    print("commands, in seconds:", watched("colour and depth, 20 gestures", home, rgbd, home / "20.db"))
    watched("200 gestures", home, rgbd, home / "200.db")
    watched("colour alone", home, webcam, home / "20.db")
    with holistic.Holistic() as solution:
        started = time.process_time()
        count = sum(bool(solution.process(frame.color)) for frame in islice(open_recording(webcam).frames(), 300))
        print(f"MediaPipe Holistic on that: {(time.process_time() - started) / count * 30:.2f} cores at 30 fps")
    watched("an empty room", home, written(home / "empty.mkv", [empty] * 300), home / "20.db")
    watched("a still person", home, written(home / "still.mkv", scene[:1] * 300), home / "20.db")
    print(f"recognize: {len(scene) / 30 / timed('recognize', webcam, '--library', home / '20.db'):.1f} times real time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        main(Path(folder))
