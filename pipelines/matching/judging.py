"""Judging a proposed span by every modality that saw it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from gestured.pipelines.candidates import Label, Side
from gestured.pipelines.matching.calibration import calibrations, fused, pipelines_of
from gestured.pipelines.protocol import Measurement, Modality, MotionChannel, Template, Terms
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Floats, Indices


class MotionTemplates:
    """by_modality: what each modality made of them. groups: the templates of each, which are together."""

    def __init__(self, modalities: Sequence[Modality], templates: Sequence[Template]) -> None:
        self.templates = templates
        self.by_modality: dict[str, Any] = {modality.name: modality.motions(templates) for modality in modalities}
        numbers = groupby(range(len(templates)), key=lambda number: templates[number].group)
        self.groups = {group: np.array(list(members)) for group, members in numbers}


@dataclass(frozen=True)
class Judgement:
    """One template's score for one span or held posture.

    terms: by modality, with a row for each template that was compared beside it. This one's is `rows[modality]`.
    channel: the one that leads. movement: how much of it the span holds. share: of the template's own.
    """

    template: Template
    score: float
    span: Span
    terms: Mapping[str, tuple[Terms, int]]
    kind: str = "motion"
    channel: int = 0
    side: Side | None = None
    movement: float = 0.0
    share: float = 1.0

    @property
    def label(self) -> Label:
        return self.template.label

    def own_terms(self, modality: str) -> dict[str, float]:
        terms, row = self.terms[modality]
        return {name: float(value[row] if np.ndim(value) else value) for name, value in terms.items()}

    @property
    def modality(self) -> str:
        """The leading one."""
        return next(iter(self.terms))

    @property
    def pipeline(self) -> str:
        """The first of the leading modality."""
        return pipelines_of(self.terms[self.modality][0])[0]

    @cached_property
    def pipeline_scores(self) -> dict[str, float]:
        """As each pipeline would score it alone. The first is of the leading modality."""
        by_pipeline: dict[str, list[tuple[float, float]]] = {}
        for modality in self.terms:
            terms, calibration = self.own_terms(modality), calibrations()[f"{modality}.{self.kind}"]
            for pipeline in pipelines_of(terms):
                score = float(calibration.scores(terms, pipeline)) / self.template.leniency
                by_pipeline.setdefault(pipeline, []).append((score, self.template.shares[modality]))
        return {pipeline: float(fused(*zip(*own, strict=True))) for pipeline, own in by_pipeline.items()}


def judged(
    motions: MotionTemplates, span: Span, numbers: Indices, proposer: MotionChannel, channels: Sequence[MotionChannel]
) -> Iterator[Judgement]:
    """Of a span that `proposer` found, against these templates of one group."""
    best: dict[int, dict[str, tuple[float, MotionChannel, Measurement, int]]] = {
        number: {} for number in numbers.tolist()
    }
    for channel in (proposer, *(channel for channel in channels if channel.modality != proposer.modality)):
        own = motions.by_modality[channel.modality]
        known = numbers[own.rows[numbers] >= 0]
        if len(known) and (measurement := channel.measure(own, span, known)):
            scores: Floats = calibrations()[f"{channel.modality}.motion"].scores(measurement.terms)
            for row, (number, score) in enumerate(zip(known.tolist(), scores.tolist(), strict=True)):
                if channel.modality not in best[number] or score < best[number][channel.modality][0]:
                    best[number][channel.modality] = score, channel, measurement, row
    for number, measured in best.items():
        template = motions.templates[number]
        if proposer.modality in measured:
            # The first that is sufficient may object without limit, unless a later one proposed the span.
            names = sorted(measured, key=lambda name: name != proposer.modality)
            score = fused(
                [measured[name][0] / template.leniency for name in names], [template.shares[name] for name in names]
            )
            seen = [name for name in template.shares if name in measured]
            _, channel, measurement, row = measured[next(name for name in seen if name in template.sufficient)]
            side = template.shown[channel.modality].side or channel.side
            terms = {
                name: (measured[name][2].terms, measured[name][3])
                for name in sorted(seen, key=lambda n: n != channel.modality)
            }
            yield Judgement(
                template,
                float(score),
                measurement.span,
                terms,
                "motion",
                channel.number,
                side,
                measurement.movement,
                float(measurement.share[row]),
            )
