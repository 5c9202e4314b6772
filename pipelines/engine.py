"""All pipelines with one set of gestures. The daemon, the Python API and the benchmarks run this same code."""

import pkgutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import BadRequest, EnrollmentError, Kind
from gestured.pipelines.candidates import Label
from gestured.pipelines.decision import scope
from gestured.pipelines.enrollment.demonstration import find_demonstration
from gestured.pipelines.enrollment.warnings import enrollment_warnings
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.ranking import Ranker
from gestured.pipelines.options import Options
from gestured.pipelines.protocol import Builder, Demonstration, Pipeline, PipelineParts, Target, Visibility
from gestured.pipelines.registry import PIPELINES, Input
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.frames import Person
from gestured.sensors.track import Track


@dataclass(frozen=True)
class Match:
    """`score` is near 1 for a demonstration itself, and falls towards 0. It compares gestures, not clips."""

    gesture: str
    score: float


class Engine:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.matches_backs = False  # some gesture was taught with the back to the camera
        self.matches_bystanders = False
        parts = [_built(name, options) for name in PIPELINES if name in options.pipelines]
        self.pipelines = [spotter for part in parts for spotter in part.spotters]
        self._views = [view for part in parts for view in part.views]
        self._unprepared: Sequence[Gesture] | None = None
        self.ranker = Ranker(self._views, ())

    def learn(self, gestures: Sequence[Gesture]) -> Engine:
        """The work is put off until it is needed: a dictionary that is only searched is never prepared for spotting."""
        self._unprepared, self.ranker = gestures, Ranker(self._views, gestures)
        return self

    def prepare(self) -> Engine:
        """For spotting. Streams may go on in another thread meanwhile."""
        if (gestures := self._unprepared) is not None:
            owners = {e: self._owner(e, g.settings.kind) for g in gestures for e in g.examples}
            for pipeline in self.pipelines:
                pipeline.learn(_targets(pipeline, gestures, owners))
            self.matches_bystanders = scope.needs_bystanders(self.options.operator, (g.settings for g in gestures))
            self.matches_backs = any(_is_from_behind(example.track) for example in owners)
            self._unprepared = None
        return self

    def _owner(self, example: Example, kind: Kind) -> Pipeline | None:
        """The pipeline that sees most of the gesture in it, so that a raised arm does not set off a finger pose."""
        owner, best = None, Visibility.NOTHING
        for pipeline in self.pipelines:
            if best < Visibility.THE_GESTURE and (visibility := pipeline.visibility(example, kind)) > best:
                owner, best = pipeline, visibility
        return owner

    def inputs(self, gesture: Gesture) -> frozenset[Input]:
        """The kinds of input in which it can be spotted. Empty if no pipeline sees it in its examples."""
        kind, found = gesture.settings.kind, set[Input]()
        for example in gesture.examples:
            owner = self._owner(example, kind)
            learners = (p for p in self.pipelines if _learns(p, owner) and p.visibility(example, kind))
            found |= {PIPELINES[pipeline.name].input for pipeline in learners}
        return frozenset(found)

    def check_kind(self, gesture: Gesture) -> None:
        if gesture.examples and not self.inputs(gesture):
            raise BadRequest(
                f"no example of '{gesture.name}' shows a {gesture.settings.kind}, so it would never be heard as one: "
                "remove it, and enrol it again"
            )

    def examine(self, track: Track, kind: Kind | None, usual: Kind | None = None) -> Demonstration:
        """Trim a take of the `kind` that is asked for. Without one, a known gesture's `usual` kind is tried first."""
        if kind is None and usual:
            with suppress(EnrollmentError):
                return self.examine(track, usual)
        found = cached(track, (self.options, kind), lambda: find_demonstration(self.pipelines, track, kind, False))
        assert isinstance(found, Demonstration), "only a live take can be unfinished"
        return found

    def warnings(self, gesture: Gesture) -> list[str]:
        """About its newest example."""
        return enrollment_warnings(gesture, self.prepare()._owner(gesture.examples[-1], gesture.settings.kind))

    def rank(self, track: Track, top: int | None = None) -> list[Match]:
        return [Match(name, 1 / (1 + distance)) for name, distance in self.ranker.rank(track, top)]


def _built(name: str, options: Options) -> PipelineParts:
    build: Builder = pkgutil.resolve_name(PIPELINES[name].builder)
    return build(name, getattr(options, name, None), options.pipelines)


def _learns(pipeline: Pipeline, owner: Pipeline | None) -> bool:
    """Whether it learns an example of this owner. The depth pipelines also learn what the whole body does."""
    return owner is not None and (pipeline is owner or (pipeline.uses_depth and owner.shows_in_depth))


def _targets(
    pipeline: Pipeline, gestures: Sequence[Gesture], owners: Mapping[Example, Pipeline | None]
) -> list[Target]:
    """Its own gestures with their counterexamples, and every other gesture as a distractor. Empty if it has none."""
    if not any(_learns(pipeline, owner) for owner in set(owners.values())):
        return []
    own, others = [], []
    for gesture in gestures:
        yield_to_frames()
        name, settings = gesture.name, gesture.settings
        if examples := tuple(example for example in gesture.examples if _learns(pipeline, owners[example])):
            group = name if scope.is_matched_alone(settings) else None
            own.append(Target(Label(name), replace(gesture, examples=examples), group))
            if counterexamples := gesture.counterexamples:
                others.append(Target(Label(name, "counterexample"), Gesture(name, settings, counterexamples), group))
        else:
            as_motion = replace(gesture, settings=settings.changed({"kind": "motion"}))
            others.append(Target(Label(name, "distractor"), as_motion))
    return sorted(own + others, key=lambda target: target.group or "")


def _is_from_behind(track: Track) -> bool:
    return track.body is not None and Person(0, track.body[len(track.body) // 2]).is_turned_away
