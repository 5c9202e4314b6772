"""The tracker beside MediaPipe's own solutions, on the same frames: `python -m benchmarks.tracker [PICTURE.png]`.

The picture shows evenly spaced hands that the tracker reported, to check by eye that they are real.
"""

import sys
import time
from contextlib import contextmanager

import cv2
import numpy as np
from mediapipe.python.solutions import hands, holistic

from benchmarks.setting import DATA, one_core
from gestured.models.tracker import Tracker, finders
from gestured.sensors.palms import PARENTS
from gestured.sensors.source import open_recording

VIDEOS = {
    "intel": sorted(DATA.glob("intel/*.mkv"))[::2],
    "smarthome": sorted(DATA.glob("smarthome/*.mp4"))[::11],
    "cgd": sorted(DATA.glob("cgd/??.avi"))[10::5],
}
TILE, COLUMNS, ROWS = 110, 16, 3


@contextmanager
def gestured():
    tracker = Tracker()

    def find(frame):
        tracker.observe(frame)
        return tracker.hands_in_pixels(frame.t)

    yield find


@contextmanager
def mediapipe_holistic():
    with holistic.Holistic() as solution:
        yield lambda frame: [
            hand
            for r in [solution.process(frame.color)]
            for hand in (r.left_hand_landmarks, r.right_hand_landmarks)
            if hand
        ]


@contextmanager
def mediapipe_hands():
    with hands.Hands() as solution:
        yield lambda frame: solution.process(frame.color).multi_hand_landmarks or []


def tile(picture, hand):
    pixels = hand[:, :2]
    scale = TILE / (2.2 * np.ptp(pixels, axis=0).max())
    shift = TILE / 2 - scale * pixels.mean(axis=0)
    crop = cv2.warpAffine(picture, np.column_stack([np.eye(2) * scale, shift]), (TILE, TILE))
    points = (pixels * scale + shift).astype(int)
    for child, parent in enumerate(PARENTS, 1):
        cv2.line(crop, points[child], points[parent], (0, 255, 0))
    return crop


def main(picture, ways=(gestured, mediapipe_holistic, mediapipe_hands)):
    one_core()
    finders()
    rows = []
    for name, files in VIDEOS.items():
        totals, count, tiles = {way: np.zeros(2) for way in ways}, 0, []
        for file in files:
            frames = list(open_recording(file).frames())
            count += len(frames)
            for way, total in totals.items():
                with way() as find:
                    if way is not gestured:
                        find(frames[0])  # loads its models
                    started = time.process_time()
                    found = [find(frame) for frame in frames]
                    total += time.process_time() - started, sum(map(len, found))
                if way is gestured:
                    tiles += [tile(f.color, hand) for f, seen in zip(frames, found, strict=True) for hand in seen]
        for way, (seconds, seen) in totals.items():
            print(
                f"{name:<10} {way.__name__:<19} {1000 * seconds / count:5.1f} ms a frame  {seen / count:.2f} hands",
                flush=True,
            )
        chosen = np.linspace(0, len(tiles) - 1, ROWS * COLUMNS).astype(int).reshape(ROWS, COLUMNS)
        rows += [np.hstack([tiles[at] for at in row]) for row in chosen]
    if picture:
        cv2.imwrite(picture, np.vstack(rows)[..., ::-1])


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
