"""Following the poses that one person is near to: when each was entered, whether it is still, and how it was left."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gestured.pipelines.candidates import Label
from gestured.pipelines.matching.parameters import POSES as PARAMS
from gestured.pipelines.matching.pose_templates import PoseEntry, PoseTemplates
from gestured.pipelines.protocol import Scores
from gestured.sensors.frames import Flags, Floats


@dataclass
class NearPose:
    """The fields of a `PoseCandidate`, in ticks. How it was entered is measured when it first settles."""

    entry: PoseEntry
    score: float
    near_tick: int
    state: Literal["moving", "still", "released"] = "moving"
    away_ticks: int = 0
    still_tick: int = 0
    has_settled: bool = False
    has_cut_motions: bool = False
    entered_tick: int = 0
    was_seen_entering: bool = False


class PoseSpotter:
    """For one channel of one person. `near` lasts through a change of the templates."""

    def __init__(self, templates: PoseTemplates) -> None:
        self.templates = templates
        self.near: dict[Label, NearPose] = {}
        self._scored: tuple[PoseTemplates, Floats] | None = None
        self._visible_since = np.zeros(len(templates.layout.neutral), np.int64)  # a tick for each value

    def scores(self) -> Scores:
        return self._scored[0].by_label(self._scored[1]) if self._scored else {}

    def step(self, tick: int, recent: Floats, hidden: Flags) -> list[NearPose]:
        """recent: the postures up to `tick`. hidden: the values that were not seen. Returns the released poses."""
        templates, released = self.templates, []
        self._visible_since[hidden] = tick + 1
        if not templates.entries:
            self.near, self._scored = {}, None
            return []
        self._scored = templates, (entry_scores := templates.scores(recent[-1]))
        if not self.near and entry_scores.min() >= PARAMS.release_score:
            return []
        followed = self._followed(templates.label_scores(entry_scores))
        before, self.near = self.near, {}
        for number in followed:
            first, end = templates.label_bounds[number : number + 2]
            best = first + int(entry_scores[first:end].argmin())
            entry, score = templates.entries[best], float(entry_scores[best])
            pose = before.get(entry.label) or NearPose(entry, score, tick)
            self._update(pose, entry, score, tick, recent)
            if pose.away_ticks < PARAMS.release_ticks:
                self.near[entry.label] = pose
            elif tick - self._visible_tick(pose.entry) >= PARAMS.release_ticks - 1:
                pose.state = "released"
                released.append(pose)
        return released

    def lose(self, recent: Floats) -> list[NearPose]:
        """Nothing is seen any more. Returns the poses that count as released, because the hand was being lowered."""
        if not self.near:
            return []
        near, self.near = list(self.near.values()), {}
        heights = self.templates.layout.heights(recent[-PARAMS.carried_ticks :])
        if heights.max() - heights[-1] < PARAMS.carried_distance:
            return []
        for pose in near:
            pose.state = "released"
        return near

    def _followed(self, label_scores: Floats) -> list[int]:
        """The labels that are near, of the common group only the nearest, and those that have been still."""
        templates, near = self.templates, np.flatnonzero(label_scores < PARAMS.release_score)
        if len(near) > PARAMS.max_candidates:
            common = near[templates.is_common[near]]
            near = np.setdiff1d(near, common[np.argsort(label_scores[common], kind="stable")[PARAMS.max_candidates :]])
        held = (templates.label_numbers.get(label) for label, pose in self.near.items() if pose.has_settled)
        return sorted({*near.tolist(), *(number for number in held if number is not None)})

    def _update(self, pose: NearPose, entry: PoseEntry, score: float, tick: int, recent: Floats) -> None:
        pose.score, pose.away_ticks = score, pose.away_ticks + 1 if score >= PARAMS.release_score else 0
        if not pose.away_ticks:
            pose.entry = entry
        settled = self.templates.settled_ticks(entry, score, recent) if score < 1 else 0
        pose.state, pose.still_tick = "still" if settled else "moving", tick + 1 - max(settled, 1)
        if settled and not pose.has_settled:
            pose.has_settled = True
            self._measure_entering(pose, tick, recent)

    def _measure_entering(self, pose: NearPose, tick: int, recent: Floats) -> None:
        """It was seen being entered if the person was seen outside it before, or if the hand was seen to rise."""
        visible_tick, entry = self._visible_tick(pose.entry), pose.entry
        ticks = min(tick - max(visible_tick, pose.near_tick - PARAMS.entering_ticks) + 1, len(recent))
        postures = recent[-max(ticks, 1) :]
        outside = np.linalg.norm((postures - entry.posture) * entry.scales, axis=1) >= PARAMS.release_score
        heights = self.templates.layout.heights(postures)
        lower = heights[-1] - heights >= PARAMS.carried_distance
        pose.was_seen_entering = bool(outside.sum() >= PARAMS.release_ticks or lower.any())
        last_away = tick - int((outside | lower)[::-1].argmax())
        pose.entered_tick = last_away if pose.was_seen_entering else min(visible_tick, tick)

    def _visible_tick(self, entry: PoseEntry) -> int:
        """Since when all that makes up the pose has been seen."""
        return int(self._visible_since[entry.tolerance.weights > PARAMS.idle_weight].max(initial=0))
