"""A library's examples as templates, each with what every modality shows of it and how much that counts."""

from collections.abc import Iterator, Sequence

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Label
from gestured.pipelines.decision import scope
from gestured.pipelines.matching.parameters import FUSION as PARAMS
from gestured.pipelines.protocol import Modality, Shown, Template
from gestured.pipelines.scheduling import yield_to_frames

BODY, DEPTH = "body", "depth"


def templates_of(gesture: Gesture, modalities: Sequence[Modality]) -> Iterator[Template]:
    """Those of one label are together."""
    settings = gesture.settings
    group = gesture.name if scope.is_matched_alone(settings) else None
    leniency = settings.sensitivity / len(gesture.examples or "1") ** PARAMS.examples_power
    labels = Label(gesture.name), Label(gesture.name, "counterexample")
    for label, examples in zip(labels, (gesture.examples, gesture.counterexamples), strict=True):
        for mirrored in (False, True) if settings.either_hand else (False,):
            for example in examples:
                yield_to_frames()
                if shown := shown_by_modality(example, settings.kind, mirrored, modalities):
                    yield Template(label, group, example, mirrored, leniency, shown, _shares(shown), sufficient(shown))


def shown_by_modality(example: Example, kind: Kind, mirrored: bool, modalities: Sequence[Modality]) -> dict[str, Shown]:
    """The leading modality is first: the first that shows the gesture itself, or else the first that shows anything."""
    seen = {modality.name: shown for modality in modalities if (shown := modality.shown(example, kind, mirrored))}
    return dict(sorted(seen.items(), key=lambda item: not item[1].is_distinctive))


def sufficient(shown: dict[str, Shown]) -> frozenset[str]:
    """Depth stands in for a hidden body. Nothing stands in for the fingers, or a raised arm would be a finger sign."""
    lead = next(iter(shown), "")
    return frozenset({lead, DEPTH} if lead == BODY else {lead}).intersection(shown)


def _shares(shown: dict[str, Shown]) -> dict[str, float]:
    lead, *others = shown
    by_modality = dict(PARAMS.shares_beside_body) if lead == BODY else {}
    return {lead: 1.0} | {
        name: by_modality.get(name, PARAMS.minor_share) * shown[name].seen_share ** 2 + 1e-3 for name in others
    }
