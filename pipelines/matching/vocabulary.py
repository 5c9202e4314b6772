"""A set of templates, ready to be spotted."""

from collections.abc import Iterable, Sequence

from gestured.pipelines.matching.judging import MotionTemplates
from gestured.pipelines.matching.landmark_modality import LandmarkModality
from gestured.pipelines.matching.pose_templates import LandmarkPoses, PoseTemplates
from gestured.pipelines.protocol import Modality, Template


class Vocabulary:
    """matches_backs: some gesture was taught with the back to the camera."""

    def __init__(
        self,
        modalities: Sequence[Modality],
        motions: Iterable[Template],
        poses: Iterable[Template],
        matches_bystanders: bool = False,
        matches_backs: bool = False,
    ) -> None:
        self.modalities, self.matches_bystanders, self.matches_backs = modalities, matches_bystanders, matches_backs
        motions, poses = (
            sorted(templates, key=lambda template: template.group or "") for templates in (motions, poses)
        )
        self.motions = MotionTemplates(modalities, motions)
        landmarks = [modality for modality in modalities if isinstance(modality, LandmarkModality)]
        self.models = [modality.model for modality in landmarks]
        self.poses = PoseTemplates([LandmarkPoses(m.model, m.pose_views, poses) for m in landmarks], poses, motions)
