"""Demonstrated poses as templates, and how a held posture is compared with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from gestured.pipelines.candidates import Side
from gestured.pipelines.enrollment.landmark_takes import LandmarkTakeSegmenter, Segment
from gestured.pipelines.matching.calibration import calibrations, distance_term
from gestured.pipelines.matching.parameters import POSES as PARAMS
from gestured.pipelines.matching.posture_model import PoseView, PostureModel
from gestured.pipelines.matching.postures import RATE_HZ, PostureLayout
from gestured.pipelines.protocol import Template, Terms
from gestured.pipelines.scheduling import yield_to_frames, yielding
from gestured.sensors.frames import Floats, Indices
from gestured.sensors.hand_geometry import length


@dataclass(frozen=True, eq=False)
class ShownPose:
    """weights: of the posture's values. rest: the posture that it was shown from, if the take has one.

    postures, landmarks: of a few frames in which it was held.
    """

    posture: Floats
    weights: Floats
    rest: Floats | None
    postures: Floats
    landmarks: Floats
    side: Side | None
    is_distinctive: bool
    seen_share: float
    _features: dict[PoseView, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, model: PostureModel, take: LandmarkTakeSegmenter, segment: Segment) -> ShownPose:
        layout, uses_optional = model.layout, take.uses_optional(segment)
        postures, landmarks = take.held_frames(segment, PARAMS.template_frames)
        posture = np.median(postures, axis=0)
        weights = model.pose_weights(posture, take.rest) * (layout.anchored & (~layout.optional | uses_optional))
        side = "both" if uses_optional else model.side(weights[layout.bounds[:-1]])
        return cls(
            posture,
            weights,
            take.rest,
            postures,
            landmarks,
            side,
            take.is_distinctive(segment),
            take.seen_share(segment),
        )

    def features(self, view: PoseView) -> Floats:
        if view not in self._features:
            self._features[view] = np.median([*map(view.features, self.postures, self.landmarks, strict=True)], axis=0)
        return self._features[view]


class LandmarkPoses:
    """What one model shows of the pose templates. Its rows are the templates `numbers`."""

    def __init__(self, model: PostureModel, views: Mapping[str, PoseView], templates: Sequence[Template]) -> None:
        self.model, self._views = model, views
        self.numbers: Indices = np.flatnonzero([model.name in template.shown for template in templates])
        self.rows = {number: row for row, number in enumerate(self.numbers.tolist())}
        self.shown: list[ShownPose] = [templates[number].shown[model.name] for number in self.rows]
        self._leniencies = np.array([templates[number].leniency for number in self.rows], np.float32)
        self.calibration = calibrations()[f"{model.name}.pose"]
        self._features, self._weights = {}, {}
        for view in dict.fromkeys(views.values()):
            self._features[view] = np.array([shown.features(view) for shown in yielding(self.shown)])
            self._weights[view] = np.array([view.weights(shown.weights) for shown in self.shown])
        self.postures = np.array([shown.posture for shown in self.shown]).reshape(-1, len(model.layout.neutral))
        self.weights = np.array([shown.weights for shown in self.shown])
        rests = [shown.posture + np.nan if shown.rest is None else shown.rest for shown in self.shown]
        mirrored = model.layout.mirrored(self.postures)
        self._anchors = np.stack([self.postures, mirrored, np.reshape(rests, mirrored.shape)])
        terms = [model.pose_terms(shown.posture, shown.weights) for shown in self.shown]
        self._terms = {name: np.array([own[name] for own in terms], np.float32) for name in (terms[0] if terms else ())}

    def features(self, posture: Floats, landmarks: Floats) -> dict[PoseView, Floats]:
        return {view: view.features(posture, landmarks) for view in self._features}

    def terms(self, features: Mapping[PoseView, Floats]) -> Terms:
        by_view = {
            view: distance_term(length((self._features[view] - own) * self._weights[view]))
            for view, own in features.items()
        }
        return self._terms | {name: by_view[view] for name, view in self._views.items()}

    def scores(self, posture: Floats, terms: Terms) -> Floats:
        """For a steady hold. A posture is never a pose if it is nearer to its mirror image, or to its take's rest."""
        to_pose, to_mirrored, to_rest = length((self._anchors - posture) * self.weights)
        to_other = np.fmin(to_mirrored + PARAMS.mirror_margin * self.model.parameters.pose_radius, to_rest + 1e-6)
        return np.asarray(np.fmax(self.calibration.scores(terms) / self._leniencies, (to_pose / to_other) ** 2))


class PoseTemplates:
    """The templates of one label are together: label n has those from label_bounds[n] to label_bounds[n + 1].

    shares: by modality, each template's. wait_ticks: for which each must be kept still, beyond the usual.
    """

    def __init__(
        self, modalities: Sequence[LandmarkPoses], templates: Sequence[Template], motions: Sequence[Template]
    ) -> None:
        self.templates, self.by_modality = templates, {poses.model.name: poses for poses in modalities}
        runs = [(label, len(list(run))) for label, run in groupby(template.label for template in templates)]
        self.labels, self.label_bounds = [label for label, _ in runs], np.cumsum([0, *(count for _, count in runs)])
        self.label_numbers = {label: number for number, label in enumerate(self.labels)}
        self.is_common = np.array([templates[first].group is None for first in self.label_bounds[:-1]], bool)
        self.shares = {
            name: np.array([t.shares.get(name, 0) for t in templates], np.float32) for name in self.by_modality
        }
        self.leads = {
            name: np.array([template.lead == name for template in templates], bool) for name in self.by_modality
        }
        self.wait_ticks = np.zeros(len(templates), np.int64)
        for poses in (poses for poses in modalities if poses.shown):
            waits = _outlasting(poses, motions) * self.leads[poses.model.name][poses.numbers]
            self.wait_ticks[poses.numbers] += waits * np.array(
                [templates[number].group is None for number in poses.rows]
            )


def _outlasting(poses: LandmarkPoses, motions: Sequence[Template]) -> Indices:
    """A pose in which some motion pauses must be held for longer than that pause."""
    layout, params, pauses = poses.model.layout, poses.model.parameters, np.zeros(len(poses.shown))
    for motion in (shown for template in motions if (shown := template.shown.get(poses.model.name))):
        yield_to_frames()
        is_near = length((motion.postures[:, None] - poses.postures) * poses.weights) < params.pose_radius
        for row in np.flatnonzero(is_near.any(axis=0)).tolist():
            postures = motion.postures * stillness_weights(layout, poses.shown[row])
            for tick in np.flatnonzero(is_near[:, row]).tolist():
                pauses[row] = max(pauses[row], held_ticks(poses.model, postures[: tick + 1]))
    waits = np.minimum(PARAMS.pause_margin * pauses - params.settling[0][0], PARAMS.max_wait_s * RATE_HZ)
    return np.asarray(waits.clip(0) * (pauses >= PARAMS.min_pause_ticks), np.int64)


def stillness_weights(layout: PostureLayout, shown: ShownPose) -> Floats:
    """How much each value counts for keeping this pose still."""
    return np.where(layout.anchored, shown.weights, PARAMS.path_weight * layout.still_weights)


def held_ticks(model: PostureModel, postures: Floats) -> int:
    """For how long the last of these weighted postures has been kept."""
    distances = model.layout.lengths(postures - postures[-1]).max(axis=1)
    return int(np.argmax(np.append(distances[::-1] > model.parameters.held_radius, True)))
