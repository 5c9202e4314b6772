"""MediaPipe's networks, run on LiteRT. The only module that knows where they come from."""

import os
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from gestured.models.tracking.regions import Region
from gestured.models.tracking.tflite_pruning import pruned
from gestured.sensors.errors import GesturedError
from gestured.sensors.frames import Floats, Picture
from gestured.sensors.paths import exists

PACKAGED_MODELS = Path(__file__).parents[1] / "mediapipe"  # filled by hatch_build.py when the package is built
_SAME_OBJECT_SIZES = 0.6  # detections this near to the best one are averaged with it


class Network:
    """One network that takes a square picture with values from `low` to 1. Only the wanted `outputs` are computed."""

    def __init__(self, file: str, outputs: Sequence[int], low: float = 0.0) -> None:
        path = _model_path(file)
        try:
            # One thread: the daemon's processes already share the cores.
            self._interpreter = Interpreter(model_content=pruned(path.read_bytes(), outputs), num_threads=1)
            with _quiet():
                self._interpreter.allocate_tensors()
        except (OSError, ValueError, RuntimeError, LookupError, TypeError, struct.error) as error:
            raise GesturedError(f"cannot load the model {path}: {error}") from None
        (source,) = self._interpreter.get_input_details()
        self.size = int(source["shape"][1])
        self._input = self._interpreter.tensor(source["index"])
        self._outputs = [self._interpreter.tensor(out["index"]) for out in self._interpreter.get_output_details()]
        self._levels = np.linspace(low, 1, 256, dtype=np.float32)
        self._lock = threading.Lock()  # clips in several threads share the networks

    def run(self, picture: Picture, region: Region) -> list[Floats]:
        with self._lock:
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

    def find(self, picture: Picture, region: Region, min_logit: float = 0) -> list[tuple[float, Floats]]:
        """Each object's logit, with its box (centre, and centre plus size) and keypoints as (2 + K, 2) pixels."""
        raw, logits = self._network.run(picture, region)
        likely = np.flatnonzero(logits[:, 0] > min_logit)
        likely = likely[np.argsort(-logits[likely, 0])]
        # Rows of (centre, size, keypoints…).
        boxes = raw[likely].reshape(len(likely), raw.shape[1] // 2, 2) / self._network.size
        logits, sizes, points = logits[likely, 0], boxes[:, 1, 0], boxes + self._anchors[likely, None]
        points[:, 1] = points[:, 0] + boxes[:, 1]
        found = []
        while len(points):
            same = np.linalg.norm(points[:, 0] - points[0, 0], axis=1) <= _SAME_OBJECT_SIZES * abs(sizes[0])
            found.append((float(logits[0]), region.to_picture(points[same].mean(axis=0))))
            logits, sizes, points = logits[~same], sizes[~same], points[~same]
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
    if named := os.environ.get("GESTURED_MODELS"):
        for path in sorted(Path(named).rglob(file)):
            return path
        raise GesturedError(f"the model {file} is not in {named}")
    if not exists(path := PACKAGED_MODELS / file):
        raise GesturedError(f"the model {path} is missing: install gestured again")
    return path
