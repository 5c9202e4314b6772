"""MediaPipe's networks, run on LiteRT. The only module that knows where they come from."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from gestured.sensors.errors import GesturedError
from gestured.sensors.frames import Floats, Picture


@dataclass(frozen=True)
class Region:
    """A square of the picture, in pixels, turned clockwise by `angle` radians about its centre."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def whole(cls, picture: Picture) -> "Region":
        height, width = picture.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    @classmethod
    def around(cls, centre: Floats, top: Floats, margin: float) -> "Region":
        """The square that has `top` straight above its centre, `margin` times as wide as needed to reach it."""
        dx, dy = (top - centre)[:2].tolist()
        return cls(float(centre[0]), float(centre[1]), 2 * margin * math.hypot(dx, dy), math.atan2(dx, -dy))

    @property
    def rotation(self) -> Floats:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]], np.float32)

    def to_picture(self, points: Floats) -> Floats:
        """(…, 2) fractions of the square, to pixels."""
        return np.asarray((points - 0.5) @ self.rotation.T * self.side + (self.x, self.y), np.float32)

    def crop(self, picture: Picture, size: int) -> Picture:
        corner = self.to_picture(np.zeros(2, np.float32))
        matrix = np.column_stack([self.rotation * (self.side / size), corner])
        return np.asarray(cv2.warpAffine(picture, matrix, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))


class Network:
    """One network that takes a square picture with values from `low` to 1."""

    def __init__(self, file: str, low: float = 0.0) -> None:
        # One thread: the daemon's processes already share the cores.
        self._interpreter = Interpreter(str(_model_path(file)), num_threads=1)
        with _quiet():
            self._interpreter.allocate_tensors()
        (source,) = self._interpreter.get_input_details()
        self.size = int(source["shape"][1])
        self._input = self._interpreter.tensor(source["index"])
        self._outputs = [self._interpreter.tensor(out["index"]) for out in self._interpreter.get_output_details()]
        self._levels = np.linspace(low, 1, 256, dtype=np.float32)

    def run(self, picture: Picture, region: Region) -> list[Floats]:
        cv2.LUT(region.crop(picture, self.size), self._levels, self._input()[0])
        self._interpreter.invoke()
        return [output()[0].copy() for output in self._outputs]


class Detector:
    """A single-shot detector with fixed anchors. `layers` gives each grid's stride and its anchors a cell."""

    def __init__(self, network: Network, layers: dict[int, int]) -> None:
        self._network = network
        grids = []
        for stride, count in layers.items():
            cells = (np.arange(network.size // stride) + 0.5) * stride / network.size
            grids.append(np.repeat(np.stack(np.meshgrid(cells, cells), axis=-1).reshape(-1, 2), count, axis=0))
        self._anchors = np.concatenate(grids).astype(np.float32)

    def find(self, picture: Picture, region: Region) -> list[Floats]:
        """Each object's keypoints, (K, 2) pixels, the surest first."""
        raw, logits = self._network.run(picture, region)
        likely = np.flatnonzero(logits[:, 0] > 0)
        likely = likely[np.argsort(-logits[likely, 0])]
        # Rows of (centre, size, keypoints…).
        boxes = raw[likely].reshape(len(likely), raw.shape[1] // 2, 2) / self._network.size
        sizes, points = boxes[:, 1, 0], boxes + self._anchors[likely, None]
        found = []
        while len(points):
            same = np.linalg.norm(points[:, 0] - points[0, 0], axis=1) <= 0.6 * abs(sizes[0])
            found.append(region.to_picture(points[same, 2:].mean(axis=0)))
            sizes, points = sizes[~same], points[~same]
        return found


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


@contextmanager
def _quiet() -> Iterator[None]:
    """LiteRT announces its back end on standard error, and has no switch for that."""
    saved, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(null)


def _model_path(file: str) -> Path:
    package = find_spec("mediapipe")  # found, never imported: that would take a second
    folders = package.submodule_search_locations if package else None
    for folder in folders or ():
        for path in Path(folder).glob(f"modules/*/{file}"):
            return path
    raise GesturedError(f"the model {file} is missing: install mediapipe 0.10.21, the last release that ships it")
