"""One person's frames, through every modality, to candidates."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from gestured.pipelines.candidates import Candidate, MotionCandidate, PipelineScore, PoseCandidate, Position, Side
from gestured.pipelines.matching.judging import Judgement
from gestured.pipelines.matching.landmark_channel import LandmarkChannel
from gestured.pipelines.matching.motion_spotting import MotionSpotter, Performance, Trace, evidence
from gestured.pipelines.matching.parameters import POSES
from gestured.pipelines.matching.pose_spotting import NearPose, PoseSpotter, PostureScores
from gestured.pipelines.matching.posture_model import PostureModel, Reading
from gestured.pipelines.matching.postures import MAX_GAP_S
from gestured.pipelines.matching.vocabulary import Vocabulary
from gestured.pipelines.protocol import MotionChannel, Scores
from gestured.pipelines.spans import Span
from gestured.sensors.frames import HAND, LEFT, RIGHT, WRIST, Person


class PersonMatcher:
    """`vocabulary` is asked with every frame, so that the library can change at any time."""

    def __init__(self, vocabulary: Callable[[], Vocabulary], trace: Trace | None) -> None:
        self._readers = {model: model.reader() for model in vocabulary().models}
        self._current, self._vocabulary, self._trace = vocabulary, vocabulary(), trace
        self._motions = MotionSpotter(self._vocabulary.motions, trace)
        self._poses: dict[LandmarkChannel, PoseSpotter] = {}
        self._channels: dict[tuple[str, int], LandmarkChannel] = {}
        self._lost: set[LandmarkChannel] = set()
        self._depth: MotionChannel | None = None
        self._person, self._t = Person(0), 0.0

    def step(self, t: float, person: Person, depth: MotionChannel | None) -> list[Candidate]:
        """depth: the channel of the crops, if they show this person."""
        self._t, self._person, self._depth, self._vocabulary = t, person, depth, self._current()
        if self._vocabulary.motions is not self._motions.motions:
            self._motions.switch_to(self._vocabulary.motions)
        found = list[Candidate]()
        for model, reader in self._readers.items():
            if self._vocabulary.poses.by_modality[model.name].shown or self._is_used(model.name):
                for reading in (reading for reading in reader(t, person) if np.isfinite(reading.posture).any()):
                    found += self._read(model, reading)
        for channel in list(self._channels.values()):
            if t - channel.seen_t > POSES.lost_s:
                found += self._lose(channel)
        for proposer in (channels := self._motion_channels()):
            self._motions.search(t, proposer, channels)
        found += (self._pose(channel, pose) for channel, poses in self._poses.items() for pose in poses.near.values())
        for template, span in self._motions.under_way():
            found.append(
                MotionCandidate(
                    label=template.label, score=1, span=span, pipeline="", person=person.id, is_complete=False
                )
            )
        return found + self._complete(t)

    def finish(self) -> list[Candidate]:
        """What was waiting for more frames, now that there will be none for a while."""
        found = [candidate for channel in list(self._channels.values()) for candidate in self._lose(channel)]
        if self._depth:
            self._motions.search(self._t, self._depth, self._motion_channels(), is_last=True)
        return found + self._complete(np.inf)

    def scores(self) -> Scores:
        scores = self._motions.scores(self._t)
        for channel in self._poses.keys() - self._lost:
            scores |= {
                label: score
                for label, score in self._poses[channel].scores().items()
                if score < scores.get(label, np.inf)
            }
        return scores

    def _is_used(self, modality: str) -> bool:
        return bool(self._vocabulary.motions.by_modality[modality].is_used)

    def _motion_channels(self) -> list[MotionChannel]:
        return [*self._channels.values(), *([self._depth] if self._depth else [])]

    def _read(self, model: PostureModel, reading: Reading) -> list[Candidate]:
        t, key = self._t, (model.name, reading.channel)
        channel = self._channels.get(key)
        found = self._lose(channel) if channel and t - channel.seen_t > POSES.lost_s else []
        was_lost = channel in self._lost
        self._lost.discard(channel)
        if channel is None or t - channel.seen_t > MAX_GAP_S:
            self._poses = {known: spotter for known, spotter in self._poses.items() if known is not channel}
            channel = self._channels[key] = LandmarkChannel(model, t, reading)
            self._poses[channel], was_lost = PoseSpotter(channel, self._trace), False
        spotter, poses = self._poses[channel], self._vocabulary.poses
        for posture in channel.read(t, reading):
            channel.add(posture)
            # The ticks of a gap are interpolated, and show nothing.
            released = spotter.step(poses, channel.resampler.hidden(t) | was_lost, self._support(channel))
            found += (self._pose(channel, pose) for pose in released)
            nearest = min(spotter.near.values(), key=lambda pose: pose.judgement.score, default=None)
            if nearest and nearest.has_settled and not nearest.away_ticks:
                both = nearest.judgement.side == "both"
                for own in (each for each in self._channels.values() if each.modality == channel.modality):
                    if both or own is channel:
                        self._motions.note_pose(own.number, Span(channel.time(nearest.settled_tick), t))
        return found

    def _support(self, channel: LandmarkChannel) -> dict[str, list[PostureScores]]:
        support: dict[str, list[PostureScores]] = {}
        for other, spotter in self._poses.items():
            if other.modality != channel.modality and spotter.latest and spotter.latest[0] is self._vocabulary.poses:
                support.setdefault(other.modality, []).append(spotter.latest[1])
        return support

    def _lose(self, channel: LandmarkChannel) -> list[Candidate]:
        if channel in self._lost:
            return []
        self._lost.add(channel)
        self._motions.search(self._t, channel, self._motion_channels(), is_last=True)
        released = self._poses[channel].lose(self._vocabulary.poses.by_modality[channel.modality])
        return [self._pose(channel, pose) for pose in released]

    def _complete(self, t: float) -> list[Candidate]:
        performances = self._motions.complete(t, self._motion_channels())
        return [candidate for performance in performances for candidate in self._matches(performance)]

    def _matches(self, performance: Performance) -> Iterator[Candidate]:
        judgements, best = [performance.best, *performance.others.values()], performance.best
        for match in (judgement for judgement in judgements if judgement.score < 1):
            amount = evidence(best) if match is best else min(evidence(match), evidence(best) * (1 - 1e-6))
            yield MotionCandidate(**self._fields(match, judgements), span=best.span, evidence=amount)

    def _pose(self, channel: LandmarkChannel, pose: NearPose) -> Candidate:
        return PoseCandidate(
            **self._fields(pose.judgement, self._poses[channel].rivals if pose.state == "still" else None),
            span=Span(channel.time(pose.still_tick), channel.seen_t if pose.state == "released" else self._t),
            state=pose.state,
            entered_t=channel.time(pose.entered_tick),
            was_seen_entering=pose.was_seen_entering,
        )

    def _fields(self, match: Judgement, rivals: Iterable[Judgement] | None) -> dict[str, Any]:
        """With `rivals`, it has each pipeline's score."""
        return {
            "label": match.label,
            "score": match.score,
            "pipeline": match.pipeline,
            "person": self._person.id,
            "channel": match.channel,
            "side": match.side,
            "position": _position(self._person, match.side),
            "pipeline_scores": None if rivals is None else _explained(match, rivals),
        }


def _explained(match: Judgement, rivals: Iterable[Judgement]) -> dict[str, PipelineScore]:
    others = [rival for rival in rivals if rival.label != match.label]
    explained = {}
    for pipeline, score in match.pipeline_scores.items():
        known = (rival for rival in others if pipeline in rival.pipeline_scores)
        if runner_up := min(known, key=lambda rival: rival.pipeline_scores[pipeline], default=None):
            name = runner_up.label.gesture
            shown = f"not {name}" if runner_up.label.role == "counterexample" else name
            explained[pipeline] = PipelineScore(score, 1.0, shown, runner_up.pipeline_scores[pipeline])
        else:
            explained[pipeline] = PipelineScore(score, 1.0, None, None)
    return explained


def _position(person: Person, side: Side | None) -> Position | None:
    """Of the acting hand, or midway between both."""
    if not person.measured or person.body is None or side is None:
        return None
    sides = np.array({"left": [LEFT], "right": [RIGHT], "both": [LEFT, RIGHT]}[side])
    hands = person.body[sides + HAND]
    x, y, z = np.where(np.isfinite(hands), hands, person.body[sides + WRIST]).mean(axis=0).tolist()
    return (x, y, z) if np.isfinite(x) else None
