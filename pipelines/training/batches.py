"""Batches for training an embedding: each gesture is shown once and performed once, among movements that are none."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator

from gestured.pipelines.matching.embedding import Embedder
from gestured.pipelines.matching.postures import trimmed_spans
from gestured.pipelines.training.scripts import Reals, Scripts, by_family, chance, factors
from gestured.sensors.frames import Indices


@dataclass(frozen=True)
class BatchParameters:
    variation_range: tuple[float, float] = (0.3, 1.2)  # from one person's repeats to different people
    traits: int = 64  # numbers that make up a person and their sensor: enough for any generator
    trim_share: float = 0.15  # as a stream's spans are trimmed, give or take
    trim_spread: float = 0.35
    cut_share: float = 0.25  # of swinging gestures, which are taught and performed without their way up and down
    cut_ticks: tuple[int, int] = (6, 10)
    part_shares: tuple[float, float] = (0.25, 0.65)  # of a performance, which must not pass for the whole
    others_share: float = 0.2  # of the gestures: so many parts, and as many ordinary movements


PARAMS = BatchParameters()


class Movements(Protocol):
    """Random gestures of one part of the body."""

    @property
    def scripts(self) -> Scripts: ...

    def performed(self, random: Generator, traits: Reals, variation: Reals) -> tuple[Reals, Indices]:
        """Postures, and the first and last tick of each gesture. traits: (N, traits), normally distributed."""


class MovementGenerator(Protocol):
    def gestures(self, random: Generator, count: int) -> Movements: ...

    def ordinary(self, random: Generator, count: int) -> Movements: ...


def batch(generator: MovementGenerator, embedder: Embedder, random: Generator, count: int) -> Reals:
    def trimmed(movements: Movements, traits: Reals, variation: Reals) -> tuple[Reals, Indices]:
        postures, spans = movements.performed(random, traits, variation)
        shares = PARAMS.trim_share * factors(random, PARAMS.trim_spread, len(spans), 2)
        return postures, trimmed_spans(postures, spans, embedder.layout.bounds, shares.astype(np.float64))

    gestures, others = generator.gestures(random, count), round(PARAMS.others_share * count)
    variation = by_family(random.uniform(*PARAMS.variation_range, count))
    scripts, inputs = gestures.scripts, []
    is_cut = scripts.swings & (scripts.counts == 1) & chance(random, PARAMS.cut_share, count)
    # Teacher and performer never share their traits, or the network would learn to recognise the person.
    for traits in random.normal(size=(2, count, PARAMS.traits)):
        postures, spans = trimmed(gestures, traits, variation)
        is_long = np.diff(spans) > 2 * PARAMS.cut_ticks[1]
        spans += random.integers(*PARAMS.cut_ticks, (count, 2)) * (1, -1) * (is_cut[:, None] & is_long)
        inputs.append(embedder.inputs(postures, spans))
    inputs.append(embedder.inputs(postures, _parts(random, random.permutation(spans[~is_cut])[:others])))
    inputs.append(embedder.inputs(*trimmed(generator.ordinary(random, others), traits[:others], np.ones(others))))
    return np.concatenate(inputs)


def _parts(random: Generator, spans: Indices) -> Indices:
    """Mostly a beginning or an end."""
    ticks = spans[:, 1] - spans[:, 0]
    kept = (ticks * random.uniform(*PARAMS.part_shares, len(spans))).astype(int) + 1
    firsts = spans[:, 0] + ((ticks - kept) * random.uniform(-1, 2, len(spans)).clip(0, 1)).astype(int)
    return np.stack([firsts, firsts + kept], axis=1)
