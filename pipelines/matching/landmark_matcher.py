"""One person's stream of landmarks, turned into candidates."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gestured.pipelines.candidates import Candidate, MotionCandidate, PoseCandidate, Position, Side
from gestured.pipelines.matching.motion_templates import PostureMotions
from gestured.pipelines.matching.parameters import POSES
from gestured.pipelines.matching.pose_spotting import NearPose, PoseSpotter
from gestured.pipelines.matching.pose_templates import PoseTemplates
from gestured.pipelines.matching.posture_model import Reader, Reading
from gestured.pipelines.matching.postures import MAX_GAP_S, RATE_HZ, Resampler
from gestured.pipelines.matching.spotting import History, SpanMatch, Spotter
from gestured.pipelines.matching.template_set import Entry, lowest_scores
from gestured.pipelines.protocol import Observation, Scores
from gestured.pipelines.spans import Span
from gestured.sensors.frames import HAND, LEFT, RIGHT, WRIST, Person


class LandmarkTemplates(NamedTuple):
    motions: PostureMotions
    poses: PoseTemplates


class LandmarkMatcher:
    """`templates` is asked with every frame, so that the library can change at any time."""

    def __init__(self, pipeline: str, reader: Reader, templates: Callable[[], LandmarkTemplates]) -> None:
        self.pipeline, self._reader, self._templates = pipeline, reader, templates
        self._channels: dict[int, _ChannelMatcher] = {}
        self._t = 0.0

    def step(self, observation: Observation) -> list[Candidate]:
        templates = self._templates()
        if not (self._channels or templates.motions.entries or templates.poses.entries):
            return []
        found, t, person = list[Candidate](), observation.t, observation.person
        for reading in self._reader(t, person):
            if np.isfinite(reading.posture).any():
                found += self._step_channel(t, person, reading, templates)
        for channel in self._channels.values():
            found += channel.finish() if t - channel.seen_t > POSES.lost_s else channel.ongoing(t)
        self._t = t
        return found

    def scores(self, seconds: float) -> Scores:
        return lowest_scores(
            scores for channel in self._channels.values() for scores in channel.scores(self._t, seconds)
        )

    def finish(self) -> list[Candidate]:
        return [candidate for channel in self._channels.values() for candidate in channel.finish()]

    def _step_channel(
        self, t: float, person: Person, reading: Reading, templates: LandmarkTemplates
    ) -> list[Candidate]:
        channel, found = self._channels.get(reading.channel), []
        if channel is None or t - channel.seen_t > MAX_GAP_S:
            found = channel.finish() if channel else []
            channel = self._channels[reading.channel] = _ChannelMatcher(self.pipeline, templates, t, person, reading)
        return found + channel.step(t, person, reading, templates)


class _ChannelMatcher:
    """For a body, or for one hand as the acting one, from when it comes into view."""

    def __init__(self, pipeline: str, templates: LandmarkTemplates, t: float, person: Person, reading: Reading) -> None:
        self._pipeline, self._person, self._reading = pipeline, person, reading
        self._origin_t = self.seen_t = t
        self._history, self._resampler = History(len(templates.poses.layout.neutral)), Resampler(templates.poses.layout)
        self._motions, self._poses = Spotter(templates.motions), PoseSpotter(templates.poses)
        self._under_way: list[SpanMatch] = []

    def step(self, t: float, person: Person, reading: Reading, templates: LandmarkTemplates) -> list[Candidate]:
        """What this frame completes."""
        was_lost = t - self.seen_t > POSES.lost_s
        found = list[Candidate](map(self._pose, self._poses.lose(self._history.recent))) if was_lost else []
        self.seen_t, self._person, self._reading, self._poses.templates = t, person, reading, templates.poses
        if templates.motions is not self._motions.templates:
            self._motions.switch_to(templates.motions)
        postures = self._resampler.push(np.array([t]), reading.posture)[1]
        for posture in postures:
            recent, tick = self._history.add(posture), self._history.tick
            # The ticks of a gap are interpolated, and show nothing.
            found += map(self._pose, self._poses.step(tick, recent, self._resampler.hidden(t) | was_lost))
            if (pose_tick := self._newly_settled()) is not None:
                self._motions.cut_at(tick, pose_tick)
            if templates.motions.entries:
                found += map(self._motion, self._motions.step(tick, templates.motions.costs(recent), recent))
        if len(postures):
            self._under_way = self._motions.under_way(self._history.tick)
        return found

    def ongoing(self, t: float) -> list[Candidate]:
        """Reported with every frame, and through a few lost ones too."""
        return [self._pose(pose, t) for pose in self._poses.near.values()] + [self._motion(m) for m in self._under_way]

    def finish(self) -> list[Candidate]:
        self._under_way = []
        return [*map(self._pose, self._poses.lose(self._history.recent)), *map(self._motion, self._motions.finish())]

    def scores(self, t: float, seconds: float) -> list[Scores]:
        seen_s = seconds - (t - self.seen_t)
        return [self._motions.scores(round(seen_s * RATE_HZ)), self._poses.scores()] if seen_s > 0 else []

    def _newly_settled(self) -> int | None:
        """The tick since which the nearest pose has been still, once for each time that it is made."""
        nearest = min(self._poses.near.values(), key=lambda pose: pose.score, default=None)
        if nearest is None or nearest.state != "still" or nearest.has_cut_motions:
            return None
        nearest.has_cut_motions = True
        return nearest.still_tick

    def _time(self, tick: float) -> float:
        """A tick is the mean of the interval that it ends."""
        return self._origin_t + max(tick - 0.5, 0) / RATE_HZ

    def _motion(self, match: SpanMatch) -> Candidate:
        return MotionCandidate(
            **self._common_fields(match.entry),
            score=match.score,
            span=Span(*map(self._time, match.span)),
            evidence=match.evidence,
            is_complete=match.is_complete,
        )

    def _pose(self, pose: NearPose, t: float | None = None) -> Candidate:
        return PoseCandidate(
            **self._common_fields(pose.entry),
            score=pose.score,
            span=Span(self._time(pose.still_tick), self.seen_t if t is None else t),
            state=pose.state,
            entered_t=self._time(pose.entered_tick),
            was_seen_entering=pose.was_seen_entering,
        )

    def _common_fields(self, entry: Entry) -> dict[str, Any]:
        side, person = entry.side or self._reading.side, self._person
        where = {"pipeline": self._pipeline, "person": person.id, "channel": self._reading.channel}
        return where | {"label": entry.label, "side": side, "position": _position(person, side)}


def _position(person: Person, side: Side | None) -> Position | None:
    """Of the acting hand, or midway between both."""
    if not person.measured or person.body is None or side is None:
        return None
    sides = np.array({"left": [LEFT], "right": [RIGHT], "both": [LEFT, RIGHT]}[side])
    hands = person.body[sides + HAND]
    x, y, z = np.where(np.isfinite(hands), hands, person.body[sides + WRIST]).mean(axis=0).tolist()
    return (x, y, z) if np.isfinite(x) else None
