"""Telling the user what a new example may be confused with, by playing takes through the matcher itself."""

from collections.abc import Iterable, Iterator

from gestured.models.library.gestures import Gesture
from gestured.pipelines.candidates import Candidate, PoseCandidate
from gestured.pipelines.matching.templates import templates_of
from gestured.pipelines.matching.vocabulary import Vocabulary
from gestured.pipelines.protocol import Template
from gestured.pipelines.stream import Stream
from gestured.sensors.track import Track

LOOKALIKE_SCORE = 0.9  # of another gesture, for a take: when it is lower, ordinary variation takes one for the other


def enrollment_warnings(gesture: Gesture, vocabulary: Vocabulary) -> list[str]:
    """About the gesture's newest example. The vocabulary has all gestures."""
    example, kind, modalities = gesture.examples[-1], gesture.settings.kind, vocabulary.modalities
    if not (newest := list(templates_of(Gesture(gesture.name, gesture.settings, (example,)), modalities))):
        return [f"'{gesture.name}' is a {kind} and this take is none, so it helps only in searches"]

    def others(templates: Iterable[Template]) -> Iterator[Template]:
        return (each for each in templates if each.label.gesture != gesture.name and each.label.role == "example")

    rivals = Vocabulary(
        modalities, others(vocabulary.motions.templates), others(vocabulary.poses.templates), matches_backs=True
    )
    alone = Vocabulary(modalities, *((newest, ()) if kind == "motion" else ((), newest)))
    names = {match.label.gesture for match in _matches(rivals, example.track) if match.score < LOOKALIKE_SCORE}
    everyday = (
        name for model in alone.models for name, track in model.everyday().items() if any(_matches(alone, track))
    )
    found = [f"it is very like '{name}', and may be taken for it" for name in sorted(names)]
    if name := next(everyday, None):
        found.append(f"it is like an everyday movement ({name}), which may set it off")
    return found


def _matches(vocabulary: Vocabulary, track: Track) -> Iterator[Candidate]:
    stream = Stream(lambda: vocabulary, "")
    for report in [*map(stream.step, track.frames()), stream.finish()]:
        for each in report.candidates:
            if each.state == "still" if isinstance(each, PoseCandidate) else each.score < 1:
                yield each
