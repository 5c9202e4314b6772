"""One sensor's frames, through the matcher, to a report for the decision layer."""

import math
from collections.abc import Callable

from gestured.pipelines.candidates import UNTRACKED, Candidate, PersonState, Report
from gestured.pipelines.matching.motion_spotting import Trace
from gestured.pipelines.matching.person_matcher import PersonMatcher
from gestured.pipelines.matching.postures import MAX_GAP_S
from gestured.pipelines.matching.vocabulary import Vocabulary
from gestured.pipelines.rgbd.channel import DepthChannel
from gestured.pipelines.rgbd.modality import DepthModality
from gestured.pipelines.rgbd.quantization import Quantizer
from gestured.sensors.frames import MAX_CROP_GAP_S, Frame, Person

_ABSENCE_S = 0.4  # after which someone has left, and their last motion waits for no more frames


class Stream:
    """Each person has a matcher of their own. The depth crops show the primary one, or somebody who is not tracked.

    `vocabulary` is asked with every frame, so that the library can change at any time. `trace` hears every judgement.
    """

    def __init__(self, vocabulary: Callable[[], Vocabulary], sensor: str, trace: Trace | None = None) -> None:
        self._vocabulary, self._sensor, self._trace = vocabulary, sensor, trace
        self._matchers: dict[int, PersonMatcher] = {}
        self._seen_t: dict[int, float] = {}
        depth = next((each for each in vocabulary().modalities if isinstance(each, DepthModality)), None)
        self._quantizer = depth and Quantizer(depth.with_forests)
        self._depth: DepthChannel | None = None
        self._frame, self._last_primary = Frame(0.0), UNTRACKED

    def step(self, frame: Frame) -> Report:
        self._frame, vocabulary, found = frame, self._vocabulary(), list[Candidate]()
        people = [person for person in frame.people or () if person is frame.primary or vocabulary.matches_bystanders]
        in_depth = frame.primary or Person(UNTRACKED)
        if self._depth and frame.t - self._depth.seen_t > MAX_CROP_GAP_S:
            self._depth = None
        if frame.crop and self._quantizer and self._is_readable(in_depth):
            self._depth = self._depth or DepthChannel()
            self._depth.add(frame.t, self._quantizer.step(frame.t, frame.crop))
        if self._depth and not frame.primary:
            people.append(in_depth)
        for person in filter(self._is_readable, people):
            if person.id not in self._matchers:
                self._matchers[person.id] = PersonMatcher(self._vocabulary, self._trace)
            self._seen_t[person.id] = frame.t
            found += self._matchers[person.id].step(frame.t, person, self._depth if person is in_depth else None)
            self._last_primary = person.id if person is in_depth else self._last_primary
        for absent in [id_ for id_, seen_t in self._seen_t.items() if frame.t - seen_t > _ABSENCE_S]:
            found += self._matchers[absent].finish()
            if frame.t - self._seen_t[absent] > MAX_GAP_S:
                del self._matchers[absent], self._seen_t[absent]
        return self._report(found, is_last=False)

    def finish(self) -> Report:
        """What was still pending when the frames ended."""
        return self._report([each for matcher in self._matchers.values() for each in matcher.finish()], is_last=True)

    def scores(self) -> dict[str, float]:
        """How near the primary person is to each gesture just now: 1 is its threshold."""
        matcher = self._matchers.get(self._last_primary)
        scores = matcher.scores().items() if matcher else ()
        return {label.gesture: round(own, 3) for label, own in scores if label.role == "example" and math.isfinite(own)}

    def _is_readable(self, person: Person) -> bool:
        """From behind, the body hides most gestures, and trackers guess the arms."""
        return self._vocabulary().matches_backs or not person.is_turned_away

    def _report(self, found: list[Candidate], is_last: bool) -> Report:
        frame, people = self._frame, tuple(map(PersonState.of, self._frame.people or ()))
        return Report(self._sensor, frame.t, people, found, frame.primary.id if frame.primary else None, is_last)
