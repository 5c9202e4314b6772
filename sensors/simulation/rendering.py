"""A body's track as an RGB-D camera would see it: a simulated figure of rounded limbs in a room."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gestured.sensors import frames
from gestured.sensors.frames import HEAD, LEFT, NECK, PELVIS, RIGHT, SPINE, Frame, Intrinsics
from gestured.sensors.track import Track

_WALL_MM = 4200
# Each bone's ends, its radius in metres, and which of three colours it has.
_BONES = [(PELVIS, SPINE, 0.16, 0), (SPINE, NECK, 0.1, 0), (NECK, HEAD, 0.05, 1), (HEAD, HEAD, 0.1, 1)] + [
    bone
    for side in (LEFT, RIGHT)
    for bone in (
        (SPINE, side + frames.SHOULDER, 0.08, 0),
        (side + frames.SHOULDER, side + frames.ELBOW, 0.05, 0),
        (side + frames.ELBOW, side + frames.WRIST, 0.04, 0),
        (side + frames.WRIST, side + frames.HAND, 0.045, 1),
        (side + frames.HIP, side + frames.KNEE, 0.075, 2),
        (side + frames.KNEE, side + frames.ANKLE, 0.055, 2),
    )
]
_BALLS = 7  # a bone


def rendered(track: Track, width: int = 320, seed: int = 0, clutter: float = 1.0) -> Iterator[Frame]:
    """Its frames with colour, and with depth that has noise and holes. The seed picks the room and the clothes."""
    random, size = np.random.default_rng(seed), (width, width * 3 // 4)
    camera = Intrinsics.typical(*size)
    room = cv2.resize(random.integers(40, 220, (9, 12, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    room = clutter * room + (1 - clutter) * np.linspace((150, 160, 175), (70, 76, 88), size[1])[:, None]
    starts, ends, radii, parts = (np.repeat(column, _BALLS) for column in zip(*_BONES, strict=True))
    shares = np.tile(np.linspace(0, 1, _BALLS), len(_BONES))[:, None]
    colours = (random.uniform(30, 220, (3, 3))[parts] * random.uniform(0.8, 1.15, (len(parts), 1))).tolist()
    noises = random.normal(0, 4, (5, *size[::-1])).astype(np.int16)
    noises[random.random(noises.shape) < 0.01] = -2 * _WALL_MM
    for frame in track.frames():
        color, depth = room.astype(np.uint8), np.full(size[::-1], _WALL_MM, np.int16)
        for body in (person.body for person in frame.people or () if person.body is not None):
            x, y, z = (body[starts] + shares * (body[ends] - body[starts])).T
            balls = np.column_stack(
                [x / z * camera.fx + camera.cx, y / z * camera.fy + camera.cy, radii / z * camera.fx]
            )
            fixed, fronts_mm = (balls * 16).astype(int).tolist(), (z - radii / 2) * 1000
            # Stable, or balls at equal depth change places from frame to frame, and from processor to processor.
            for at in np.argsort(-fronts_mm, kind="stable"):
                cv2.circle(color, fixed[at][:2], fixed[at][2], colours[at], -1, shift=4)
                cv2.circle(depth, fixed[at][:2], fixed[at][2], (fronts_mm[at],), -1, shift=4)
        noisy = np.maximum(depth + noises[random.integers(len(noises))], 0).astype(np.uint16)
        yield replace(frame, color=color, depth=noisy, intrinsics=camera)
