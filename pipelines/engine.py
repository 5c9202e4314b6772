"""All pipelines together. The daemon, the Python API and the benchmarks run this same code."""

import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import BadRequest, EnrollmentError, Kind
from gestured.pipelines.decision.fusion import COUNTER, DECOY
from gestured.pipelines.enrollment.demonstration import find_demonstration
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.ranking import Ranker
from gestured.pipelines.options import Options
from gestured.pipelines.protocol import Builder, Demonstration, Pipeline, PipelineParts, Visibility
from gestured.pipelines.registry import PIPELINES, Input
from gestured.sensors.frames import Person
from gestured.sensors.track import Track

TURNED_AWAY = 2.0  # radians: well past side-on, which a throw or a kick may reach


@dataclass(frozen=True)
class Match:
    """`score` is near 1 for a demonstration itself, and falls towards 0. It compares gestures, not clips."""

    gesture: str
    score: float


class Engine:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.sees_backs = False  # some gesture was taught with the back to the camera
        self.for_anyone: set[str] = set()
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
        """For spotting. Streams may go on in another thread meanwhile.

        Each example goes to the pipeline that sees most of the gesture in it, so that a raised arm does not set off a
        finger pose. What the whole body does also goes to the depth pipelines.
        """
        if (gestures := self._unprepared) is not None:
            owners = {e: self._owner(e, g.settings.kind) for g in gestures for e in g.examples}
            for pipeline in self.pipelines:
                shares = {owner for owner in self.pipelines if _also_learns(pipeline, owner)}
                own = [replace(g, examples=tuple(e for e in g.examples if owners[e] in shares)) for g in gestures]
                pipeline.learn([*own, *_decoys(gestures, own)] if any(g.examples for g in own) else ())
            self.for_anyone = {gesture.name for gesture in gestures if gesture.settings.anyone}
            self.sees_backs = any(_from_behind(example.track) for example in owners)
            self._unprepared = None
        return self

    def _owner(self, example: Example, kind: Kind) -> Pipeline | None:
        owner, best = None, Visibility.NOTHING
        for pipeline in self.pipelines:
            if best < Visibility.THE_GESTURE and (sight := pipeline.sees(example, kind)) > best:
                owner, best = pipeline, sight
        return owner

    def inputs(self, gesture: Gesture) -> frozenset[Input]:
        """The kinds of input in which it can be spotted. Empty if no pipeline sees it in its examples."""
        kind, found = gesture.settings.kind, set[Input]()
        for example in gesture.examples:
            if owner := self._owner(example, kind):
                learners = (p for p in self.pipelines if _also_learns(p, owner) and p.sees(example, kind))
                found |= {"depth" if pipeline.uses_depth else "landmarks" for pipeline in learners}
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
        kind = gesture.settings.kind
        if owner := self.prepare()._owner(gesture.examples[-1], kind):
            lookalikes = owner.lookalikes(gesture)
            alike = {name.removeprefix(DECOY) for name in lookalikes.alike if not name.startswith(COUNTER)}
            return [
                *(f"it is very like '{name}', and may be taken for it" for name in sorted(alike - {gesture.name})),
                *(f"it is like an everyday movement ({name}), which may set it off" for name in lookalikes.habits[:1]),
            ]
        return [f"'{gesture.name}' is a {kind} and this take is none, so it helps only in searches"]

    def rank(self, track: Track, top: int | None = None) -> list[Match]:
        return [Match(name, 1 / (1 + distance)) for name, distance in self.ranker.rank(track, top)]


def _built(name: str, options: Options) -> PipelineParts:
    build: Builder = pkgutil.resolve_name(PIPELINES[name].builder)
    return build(name, getattr(options, name, None), options.pipelines)


def _also_learns(pipeline: Pipeline, owner: Pipeline) -> bool:
    """Whether it learns the examples that `owner` sees best."""
    return pipeline is owner or (pipeline.uses_depth and owner.shows_in_depth)


def _decoys(gestures: Sequence[Gesture], own: Sequence[Gesture]) -> Iterator[Gesture]:
    """What competes with a pipeline's `own` gestures, and gives no event.

    Those are their counterexamples, and the movement of every other gesture: a sign of the fingers has an arm to it
    too, which would be taken for the most similar gesture of the arms.
    """
    for gesture, share in zip(gestures, own, strict=True):
        if not share.examples:
            yield Gesture(DECOY + gesture.name, gesture.settings.changed({"kind": "motion"}), gesture.examples)
        elif gesture.counterexamples:
            yield Gesture(COUNTER + gesture.name, gesture.settings, gesture.counterexamples)


def _from_behind(track: Track) -> bool:
    return track.body is not None and Person(0, track.body[len(track.body) // 2]).turn > TURNED_AWAY
