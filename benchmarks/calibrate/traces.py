"""Playing suites through the live matcher, and keeping every judgement with the truth about it."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from benchmarks.suites import suite_file
from gestured.evaluation.run import trials
from gestured.evaluation.scoring import Tally, span_of
from gestured.evaluation.suite import IGNORED
from gestured.models.library.starter import starter_poses
from gestured.pipelines.options import Options

DEPTH = Options(pipelines=("alstf", "voting"))
STRETCH_S = 3.0  # a stream without gestures is cut into stretches of about a gesture's length
APART_S = 0.3  # between two judgements that could both give an event
KEPT = 12  # of a gesture's judgements in one stretch: only the best can decide an event


@dataclass
class Stretch:
    """One performance, or a few seconds without one. judged: by gesture, (score, kind, leniency, modalities).

    Each of the modalities is (name, share, terms), with the leading one first.
    """

    truth: str | None
    where: str
    judged: dict = field(default_factory=lambda: defaultdict(list))


@dataclass
class Traced:
    """figures: those of the live events."""

    figures: dict
    stretches: list[Stretch]

    @property
    def proposal_recall(self):
        """The share of the performances that were judged as their own gesture at all."""
        found = [each.truth in each.judged for each in self.stretches if each.truth]
        return np.mean(found) if found else None


def traced(suite, folder):
    """The name may end in `+either_hand`, `+depth` for those pipelines alone, or `+starter` for those poses."""
    name, _, variant = suite.partition("+")
    tally, stretches, changed, played = Tally(), [], None, set()
    for trial in trials(suite_file(name, folder), DEPTH if variant == "depth" else Options(), tally):
        recognizer, clip = trial.recognizer, trial.clip
        if recognizer is not changed:
            _change((changed := recognizer).library, variant)
        if variant == "starter" and clip.path in played:
            continue
        played.add(clip.path)
        judgements = []
        events = list(recognizer.events_in(clip.frames(recognizer.tracking), trace=judgements.append))
        tally.add_stream(trial.rows, events, clip.duration)
        stretches += _stretches(trial.rows, judgements, clip.path.name)
    return Traced(tally.figures()["spot"], stretches)


def _change(library, variant):
    if variant == "starter":
        for name in list(library.gestures):
            library.remove(name)
        library.merge(starter_poses(), "refuse")
    elif variant == "either_hand":
        for name in list(library.gestures):
            library.change(name, {variant: True})


def _stretches(rows, judgements, file):
    performances = [(span_of(row), Stretch(row.label, f"{file} {row.start}")) for row in rows if row.label]
    others, found = {}, {}
    for judgement in sorted(judgements, key=lambda judgement: judgement.score):
        (start, end), t, name = judgement.span, judgement.span.middle, judgement.label.gesture
        around = [stretch for span, stretch in performances if span.surrounds(t)]
        for stretch in (stretch for stretch in around if stretch.truth == name):
            found.setdefault(id(stretch), judgement.span)
        # What comes before or after the true match would be a second event, unless it is the same pose still held.
        held = name if judgement.kind == "pose" else None
        around = [
            stretch
            for stretch in around
            if stretch.truth == held or not (own := found.get(id(stretch))) or _touch(own, start, end)
        ] or [others.setdefault(t // STRETCH_S, Stretch(None, f"{file} {t:.1f}"))]
        judged = max(around, key=lambda stretch: stretch.truth == name).judged[name]
        if len(judged) < KEPT:
            template = judgement.template
            modalities = [(each, template.shares[each], judgement.own_terms(each)) for each in judgement.terms]
            judged.append((judgement.score, judgement.kind, template.leniency, modalities))
    return [stretch for _, stretch in performances if stretch.truth != IGNORED] + [*others.values()]


def _touch(span, start, end):
    return start < span.end + APART_S and end > span.start - APART_S
