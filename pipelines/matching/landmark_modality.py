"""The body or the hands as a modality. A `PostureModel` says which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from gestured.models.library.gestures import Example
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.enrollment.landmark_takes import LandmarkTakeSegmenter
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.index import View
from gestured.pipelines.matching.landmark_motions import LandmarkMotions, ShownMotion
from gestured.pipelines.matching.pose_templates import ShownPose
from gestured.pipelines.matching.posture_model import PoseView, PostureModel
from gestured.pipelines.protocol import Template
from gestured.pipelines.registry import Input
from gestured.sensors.sides import MIRROR, mirrored_body
from gestured.sensors.track import Track


@dataclass(frozen=True, eq=False)
class LandmarkModality:
    """The views are by the names of their terms."""

    model: PostureModel
    views: Mapping[str, View]
    pose_views: Mapping[str, PoseView]
    input: Input = field(default="landmarks", init=False)

    @property
    def name(self) -> str:
        return self.model.name

    def joined(self, other: LandmarkModality) -> LandmarkModality:
        return replace(self, views={**self.views, **other.views}, pose_views={**self.pose_views, **other.pose_views})

    def segmenter(self, track: Track, is_live: bool) -> LandmarkTakeSegmenter:
        return LandmarkTakeSegmenter(self.model, track)

    def shown(self, example: Example, kind: Kind, mirrored: bool) -> ShownMotion | ShownPose | None:
        def shown() -> ShownMotion | ShownPose | None:
            try:
                take = LandmarkTakeSegmenter(self.model, _mirrored(example.track) if mirrored else example.track)
            except EnrollmentError:
                return None
            if (segment := take.largest_segment(kind)) is None:
                return None
            return (ShownPose if kind == "pose" else ShownMotion).of(self.model, take, segment)

        return cached(example.track, (self.model, kind, mirrored), shown)

    def motions(self, templates: Sequence[Template]) -> LandmarkMotions:
        return LandmarkMotions(self.model, self.views, templates)


def _mirrored(track: Track) -> Track:
    body = None if track.body is None else mirrored_body(track.body)
    return Track(track.t, body, None if track.hands is None else track.hands * MIRROR, track.measured)
