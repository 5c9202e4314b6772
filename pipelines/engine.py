"""All pipelines with one set of gestures. The daemon, the Python API and the benchmarks run this same code."""

import pkgutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from gestured.models.library.gestures import Gesture
from gestured.models.library.settings import BadRequest, EnrollmentError, Kind
from gestured.pipelines.decision import scope
from gestured.pipelines.enrollment.demonstration import find_demonstration
from gestured.pipelines.enrollment.warnings import enrollment_warnings
from gestured.pipelines.feature_cache import cached
from gestured.pipelines.matching.motion_spotting import Trace
from gestured.pipelines.matching.ranking import Ranker
from gestured.pipelines.matching.templates import shown_by_modality, sufficient, templates_of
from gestured.pipelines.matching.vocabulary import Vocabulary
from gestured.pipelines.options import Options
from gestured.pipelines.protocol import Builder, Demonstration, Modality, PipelineParts, Template
from gestured.pipelines.registry import PIPELINES, Input
from gestured.pipelines.stream import Stream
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
        parts = [_built(name, options) for name in PIPELINES if name in options.pipelines]
        by_name: dict[str, Modality] = {}
        for modality in (modality for part in parts for modality in part.modalities):
            by_name[modality.name] = by_name[modality.name].joined(modality) if modality.name in by_name else modality
        self.modalities = sorted(by_name.values(), key=lambda modality: (modality.input != "landmarks", modality.name))
        self._views = [view for part in parts for view in part.views]
        self._unprepared: Sequence[Gesture] | None = None
        self.ranker, self.vocabulary = Ranker(self._views, ()), Vocabulary(self.modalities, (), ())

    def learn(self, gestures: Sequence[Gesture]) -> Engine:
        """The work is put off until it is needed: a dictionary that is only searched is never prepared for spotting."""
        self._unprepared, self.ranker = gestures, Ranker(self._views, gestures)
        return self

    def prepare(self) -> Engine:
        """For spotting. Streams may go on in another thread meanwhile."""
        if (gestures := self._unprepared) is not None:
            has_depth = any(example.track.crops for gesture in gestures for example in gesture.examples)
            with ThreadPoolExecutor(1 + has_depth) as threads:  # quantizing a library's crops is most of a start
                templates = list(threads.map(lambda gesture: list(templates_of(gesture, self.modalities)), gestures))
            by_kind: dict[Kind, list[Template]] = {"motion": [], "pose": []}
            for gesture, own in zip(gestures, templates, strict=True):
                by_kind[gesture.settings.kind] += own
            self.vocabulary = Vocabulary(
                self.modalities,
                by_kind["motion"],
                by_kind["pose"],
                scope.needs_bystanders(self.options.operator, (gesture.settings for gesture in gestures)),
                any(_is_from_behind(example.track) for gesture in gestures for example in gesture.examples),
            )
            self._unprepared = None
        return self

    def stream(self, sensor: str, trace: Trace | None = None) -> Stream:
        """It follows whatever is prepared later."""
        self.prepare()
        return Stream(lambda: self.vocabulary, sensor, trace)

    def inputs(self, gesture: Gesture) -> frozenset[Input]:
        """The kinds of input in which it can be spotted. Empty if no pipeline sees it in its examples."""
        shown = (shown_by_modality(e, gesture.settings.kind, False, self.modalities) for e in gesture.examples)
        names = {name for own in shown for name in sufficient(own)}
        return frozenset(modality.input for modality in self.modalities if modality.name in names)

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
        found = cached(track, (self.options, kind), lambda: find_demonstration(self.modalities, track, kind, False))
        assert isinstance(found, Demonstration), "only a live take can be unfinished"
        return found

    def warnings(self, gesture: Gesture) -> list[str]:
        """About its newest example."""
        return enrollment_warnings(gesture, self.prepare().vocabulary)

    def rank(self, track: Track, top: int | None = None) -> list[Match]:
        return [Match(name, 1 / (1 + distance)) for name, distance in self.ranker.rank(track, top)]


def _built(name: str, options: Options) -> PipelineParts:
    build: Builder = pkgutil.resolve_name(PIPELINES[name].builder)
    return build(name, getattr(options, name, None), options.pipelines)


def _is_from_behind(track: Track) -> bool:
    return track.body is not None and Person(0, track.body[len(track.body) // 2]).is_turned_away
