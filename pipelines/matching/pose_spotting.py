"""Following the poses that one channel is near to: when each was entered, whether it is still, and how it was left."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np

from gestured.pipelines.candidates import Label
from gestured.pipelines.matching.calibration import fused, weighted_sum
from gestured.pipelines.matching.judging import Judgement
from gestured.pipelines.matching.landmark_channel import LandmarkChannel
from gestured.pipelines.matching.motion_spotting import Trace
from gestured.pipelines.matching.parameters import POSES as PARAMS
from gestured.pipelines.matching.pose_templates import (
    LandmarkPoses,
    PoseTemplates,
    ShownPose,
    held_ticks,
    stillness_weights,
)
from gestured.pipelines.matching.posture_model import PoseView
from gestured.pipelines.protocol import Scores, Terms
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Flags, Floats
from gestured.sensors.hand_geometry import length


@dataclass
class NearPose:
    """The fields of a `PoseCandidate`, in ticks. How it was entered is measured when it first settles."""

    judgement: Judgement
    near_tick: int
    state: Literal["moving", "still", "released"] = "moving"
    away_ticks: int = 0
    still_tick: int = 0
    has_settled: bool = False
    settled_tick: int = 0  # the first `still_tick`
    entered_tick: int = 0
    was_seen_entering: bool = False


@dataclass(frozen=True)
class PostureScores:
    """One channel's own, for every pose template. NaN for those that its modality does not show."""

    poses: LandmarkPoses
    scores: Floats
    terms: Terms


class PoseSpotter:
    """It follows the templates that its channel's modality leads. `near` lasts through a change of the templates."""

    def __init__(self, channel: LandmarkChannel, trace: Trace | None) -> None:
        self._channel, self._trace = channel, trace
        self.near: dict[Label, NearPose] = {}
        self.rivals: list[Judgement] = []  # of the poses that are near, and a runner-up however far away
        self._left_tick = 0  # when a pose that was held was last left: the way to it was no fidgeting
        self.latest: tuple[PoseTemplates, PostureScores] | None = None
        self._label_scores: tuple[PoseTemplates, Floats] | None = None
        self._features: deque[Mapping[PoseView, Floats]] = deque(maxlen=PARAMS.remembered_ticks)
        self._visible_since = np.zeros(channel.history.recent.shape[1], np.int64)  # a tick for each value

    def scores(self) -> Scores:
        return (
            dict(zip(self._label_scores[0].labels, self._label_scores[1].tolist(), strict=True))
            if self._label_scores
            else {}
        )

    def step(
        self, templates: PoseTemplates, hidden: Flags, support: Mapping[str, list[PostureScores]]
    ) -> list[NearPose]:
        """For the channel's newest tick. Returns the released poses.

        hidden: the values that were not seen. support: by modality, the scores of the person's other channels.
        """
        channel, released = self._channel, []
        tick, name = channel.history.tick, channel.modality
        self._visible_since[hidden] = tick + 1
        if not (poses := templates.by_modality[name]).shown:
            self.near, self.latest, self._label_scores = {}, None, None
            self._features.clear()
            return []
        self._features.append(poses.features(posture := channel.history.recent[-1], channel.reading.landmarks))
        own = PostureScores(
            poses, np.full(len(templates.templates), np.nan, np.float32), poses.terms(self._features[-1])
        )
        own.scores[poses.numbers] = poses.scores(posture, own.terms)
        self.latest = templates, own
        others = {other: np.fmin.reduce([each.scores for each in found]) for other, found in support.items()}
        shares = [np.ones_like(own.scores), *(templates.shares[other] for other in others)]
        scores = np.where(templates.leads[name], fused([own.scores, *others.values()], shares), np.inf)
        self._label_scores = templates, (label_scores := np.minimum.reduceat(scores, templates.label_bounds[:-1]))
        before, self.near = self.near, {}

        def judge(label_number: int) -> tuple[int, Judgement] | None:
            first, end = templates.label_bounds[label_number : label_number + 2]
            number = int(first + scores[first:end].argmin())
            if not templates.leads[name][number]:
                return None
            terms = {name: (own.terms, poses.rows[number])}
            for other, found in support.items():
                if number in (best := min(found, key=lambda each: each.scores[number])).poses.rows:
                    terms[other] = best.terms, best.poses.rows[number]
            template, now = templates.templates[number], channel.time(tick)
            side = template.shown[name].side or channel.side
            return number, Judgement(
                template, float(scores[number]), Span(now, now), terms, "pose", channel.number, side
            )

        for number, judgement in filter(None, map(judge, self._followed(templates, label_scores, before))):
            template = judgement.template
            pose = before.get(template.label) or NearPose(judgement, tick)
            self._update(pose, judgement, poses, int(templates.wait_ticks[number]))
            if pose.away_ticks < PARAMS.release_ticks:
                self.near[template.label] = pose
            elif tick - self._visible_tick(pose.judgement) >= PARAMS.release_ticks - 1:
                pose.state = "released"
                released.append(pose)
        if any(pose.has_settled for pose in released):
            self._left_tick = tick - PARAMS.release_ticks
        self.rivals = [pose.judgement for pose in self.near.values()]
        if len(self.near) == 1 and any(pose.state == "still" for pose in self.near.values()):
            self.rivals = [judgement for _, judgement in filter(None, map(judge, label_scores.argsort()[:2].tolist()))]
        return released

    def lose(self, poses: LandmarkPoses) -> list[NearPose]:
        """Nothing is seen any more. Returns the poses that count as released, because the hand was being lowered."""
        near, self.near, self.latest = list(self.near.values()), {}, None
        if not near:
            return []
        heights = poses.model.layout.heights(self._channel.history.recent[-PARAMS.carried_ticks :])
        if heights.max() - heights[-1] < PARAMS.carried_distance:
            return []
        for pose in near:
            pose.state = "released"
        return near

    def _followed(self, templates: PoseTemplates, scores: Floats, before: Mapping[Label, NearPose]) -> list[int]:
        """The labels that are near, of the common group only the nearest, and those that have been still."""
        near = np.flatnonzero(scores < PARAMS.release_score)
        if len(near) > PARAMS.max_candidates:
            common = near[templates.is_common[near]]
            near = np.setdiff1d(near, common[np.argsort(scores[common], kind="stable")[PARAMS.max_candidates :]])
        held = (templates.label_numbers.get(label) for label, pose in before.items() if pose.has_settled)
        return sorted({*near.tolist(), *(number for number in held if number is not None)})

    def _update(self, pose: NearPose, judgement: Judgement, poses: LandmarkPoses, wait_ticks: int) -> None:
        tick, name = self._channel.history.tick, self._channel.modality
        pose.away_ticks = pose.away_ticks + 1 if judgement.score >= PARAMS.release_score else 0
        pose.judgement = replace(pose.judgement, score=judgement.score) if pose.away_ticks else judgement
        still_ticks, doubts = 0, None
        if not pose.away_ticks and (judgement.score < 1 or self._trace):
            still_ticks, doubts = self._steadiness(poses, judgement.template.shown[name], wait_ticks)
        doubt = max(weighted_sum(poses.calibration.weights, doubts), 0) if doubts else np.inf
        score = judgement.score * float(np.exp(doubt))
        pose.state, pose.still_tick = ("still", tick + 1 - still_ticks) if score < 1 else ("moving", tick)
        if score < 1 and not pose.has_settled:
            pose.has_settled, pose.settled_tick = True, pose.still_tick
            self._measure_entering(pose, poses)
        if self._trace and doubts:
            terms, row = judgement.terms[name]
            self._trace(replace(judgement, score=score, terms={**judgement.terms, name: (terms | doubts, row)}))

    def _steadiness(self, poses: LandmarkPoses, shown: ShownPose, wait_ticks: int) -> tuple[int, Terms | None]:
        """For how long the posture has been kept, and the terms that make that doubtful. None if it is not still."""
        layout, params, recent = poses.model.layout, poses.model.parameters, self._channel.history.recent
        postures = recent[-PARAMS.remembered_ticks - wait_ticks :] * stillness_weights(layout, shown)
        held = held_ticks(poses.model, postures)
        spreads = [
            float(layout.lengths(postures[-ticks:].std(axis=0)).max()) / spread if ticks <= len(postures) else np.inf
            for ticks, spread in ((least + wait_ticks, spread) for least, spread in params.settling)
        ]
        # A hand that passes through a pose slows down too, so only the longer windows forgive unsteadiness.
        if (unsteadiness := min(spreads)) > 1 and min(spreads[1:]) > params.max_unsteadiness:
            return 0, None
        before = slice(max(len(postures) - held + 1 - PARAMS.restless_ticks, 0), len(postures) - held + 1)
        since_pose = max(self._channel.history.tick - held - self._left_tick, 0) + 2
        way_in = postures[before][-since_pose:]
        travel = np.maximum(length(np.diff(way_in, axis=0)) - PARAMS.jitter_per_tick, 0).sum()
        detour = max(travel - PARAMS.direct_travel * length(way_in - postures[-1]).max(), 0)
        doubts = {"unsteady": np.log(max(unsteadiness, 1)), "restless": np.log1p(detour / PARAMS.restless_detour)}
        if shown.rest is not None:
            from_rest = length((recent[-len(postures) :][before] - shown.rest) * shown.weights).min()
            doubts["other_way_in"] = np.log1p(from_rest / params.pose_radius)
            doubts["not_entered"] = float(length(postures[before] - postures[-1]).max() < params.pose_radius / 2)
        return max(min(held, params.settling[0][0] + wait_ticks), 1), doubts

    def _measure_entering(self, pose: NearPose, poses: LandmarkPoses) -> None:
        """It was seen being entered if the person was seen outside it before, or if the hand was seen to rise."""
        history, row = self._channel.history, pose.judgement.terms[self._channel.modality][1]
        tick, visible_tick = history.tick, self._visible_tick(pose.judgement)
        ticks = max(min(tick - max(visible_tick, pose.near_tick - PARAMS.entering_ticks) + 1, len(self._features)), 1)
        postures, features = history.recent[-ticks:], islice(self._features, len(self._features) - ticks, None)
        scores = [poses.scores(posture, poses.terms(own))[row] for posture, own in zip(postures, features, strict=True)]
        outside, heights = np.array(scores) >= PARAMS.release_score, poses.model.layout.heights(postures)
        lower = heights[-1] - heights >= PARAMS.carried_distance
        pose.was_seen_entering = bool(outside.sum() >= PARAMS.release_ticks or lower.any())
        last_away = tick - int((outside | lower)[::-1].argmax())
        pose.entered_tick = last_away if pose.was_seen_entering else min(visible_tick, tick)

    def _visible_tick(self, judgement: Judgement) -> int:
        """Since when all that makes up the pose has been seen."""
        weights = judgement.template.shown[self._channel.modality].weights
        return int(self._visible_since[weights > PARAMS.idle_weight].max(initial=0))
