"""The tracker beside MediaPipe's own solutions, on the same frames: `python -m benchmarks.tracker [PICTURE.png]`.

The picture shows evenly spaced hands that the tracker reported, to check by eye that they are real.
"""

import sys
import time

import cv2
import numpy as np

from benchmarks.peers import run_mediapipe
from benchmarks.setting import DATA, one_core
from gestured.models.tracking.tracker import Tracker, finders
from gestured.sensors.hand_geometry import PARENTS
from gestured.sensors.source import open_recording

VIDEOS = {
    "intel": sorted(DATA.glob("intel/*.mkv"))[::2],
    "smarthome": sorted(DATA.glob("smarthome/*.mp4"))[::11],
    "cgd": sorted(DATA.glob("cgd/??.avi"))[10::5],
}
PEERS = {"MediaPipe Holistic": "holistic", "MediaPipe Hands": "hands"}
TILE, COLUMNS, ROWS = 110, 16, 3


def tracked(frames):
    """CPU seconds, and each frame's hands."""
    tracker, found = Tracker(), []
    started = time.process_time()
    for frame in frames:
        tracker.observe(frame)
        found.append(tracker.hands_in_pixels(frame.t))
    return time.process_time() - started, found


def tile(picture, hand):
    pixels = hand[:, :2]
    scale = TILE / (2.2 * np.ptp(pixels, axis=0).max())
    shift = TILE / 2 - scale * pixels.mean(axis=0)
    crop = cv2.warpAffine(picture, np.column_stack([np.eye(2) * scale, shift]), (TILE, TILE))
    points = (pixels * scale + shift).astype(int)
    for child, parent in enumerate(PARENTS, 1):
        cv2.line(crop, points[child], points[parent], (0, 255, 0))
    return crop


def main(picture):
    one_core()
    finders()
    rows = []
    for name, files in VIDEOS.items():
        totals, count, tiles = {way: np.zeros(2) for way in ("gestured", *PEERS)}, 0, []
        for file in files:
            frames = list(open_recording(file).frames())
            count += len(frames)
            seconds, found = tracked(frames)
            totals["gestured"] += seconds, sum(map(len, found))
            tiles += [tile(f.color, hand) for f, seen in zip(frames, found, strict=True) for hand in seen]
            for peer, task in PEERS.items():
                totals[peer] += run_mediapipe(task, frames)
        for way, (seconds, seen) in totals.items():
            print(
                f"{name:<10} {way:<19} {1000 * seconds / count:5.1f} ms a frame  {seen / count:.2f} hands", flush=True
            )
        chosen = np.linspace(0, len(tiles) - 1, ROWS * COLUMNS).astype(int).reshape(ROWS, COLUMNS)
        rows += [np.hstack([tiles[at] for at in row]) for row in chosen]
    if picture:
        cv2.imwrite(picture, np.vstack(rows)[..., ::-1])


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
