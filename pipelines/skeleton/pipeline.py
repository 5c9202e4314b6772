"""Building the `skeleton` pipeline."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from gestured.pipelines.matching.index import Alignment, View
from gestured.pipelines.matching.landmark_modality import LandmarkModality
from gestured.pipelines.matching.metric import Learning
from gestured.pipelines.protocol import PipelineParts
from gestured.pipelines.skeleton.body_model import LIMB_POSES, BodyModel
from gestured.pipelines.skeleton.options import SkeletonOptions
from gestured.pipelines.skeleton.parameters import RANKING
from gestured.pipelines.skeleton.trajectories import BodyPath
from gestured.sensors.frames import ELBOW, HAND, JOINTS, SIDES, WRIST, Floats
from gestured.sensors.sides import mirrored_body
from gestured.sensors.track import Track

_ARM_JOINTS = tuple(int(side + joint) for side in SIDES for joint in (ELBOW, WRIST, HAND))
_ARM_POINTS = "elbow", "wrist", "between"


def build(name: str, options: SkeletonOptions, running: Collection[str]) -> PipelineParts:
    for_events = {f"{name}.limbs": _view(SkeletonOptions(joints=options.joints))}
    body = LandmarkModality(BodyModel(options.joints == "arms"), for_events, {f"{name}.limbs": LIMB_POSES})
    return PipelineParts([body], [_view(options)])


def _view(options: SkeletonOptions) -> View:
    arms_only, city_block = options.joints == "arms", options.metric == "cityblock"
    if options.coordinates == "raw":
        joints = _RawJoints(_ARM_JOINTS if arms_only else tuple(range(len(JOINTS))))
        return View(joints, RANKING.weight, Alignment(options.window), None, city_block, options.neighbors or 1)
    points = tuple(point for point in RANKING.path.points if point[0] in _ARM_POINTS or not arms_only)
    path, alignment = BodyPath(replace(RANKING.path, points=points)), RANKING.alignment._replace(window=options.window)
    return View(path, RANKING.weight, alignment, Learning(), city_block, options.neighbors)


@dataclass(frozen=True)
class _RawJoints:
    """The paper's features: the sensor's coordinates, frame by frame."""

    joints: tuple[int, ...]

    def __call__(self, track: Track, mirrored: bool) -> Floats | None:
        if track.body is None:
            return None
        points = (mirrored_body(track.body) if mirrored else track.body)[:, self.joints]
        points = points[np.isfinite(points).any(axis=(1, 2))]
        return np.nan_to_num(points.reshape(len(points), -1)).copy() if len(points) else None
