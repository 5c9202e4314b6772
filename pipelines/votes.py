"""The implicit shape model: every enrolled keypoint, filed under its codes, votes for its moment of its gesture.

A keypoint that shares a code with it, and lies near it relative to the head, collects that vote. Divided by what each
side would collect from itself, the votes are a likeness from 0 to 1 that does not depend on the other gestures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.sensors.frames import Floats, Indices
from gestured.sensors.kernel import kernel


@dataclass(frozen=True)
class Bag:
    """One moment's keypoints, a row for each of their codes. marks: (N, 3), x and y in reaches, and a weight."""

    codes: Indices
    marks: Floats

    @classmethod
    def joined(cls, bags: Sequence["Bag"]) -> "Bag":
        return cls(np.concatenate([bag.codes for bag in bags]), np.concatenate([bag.marks for bag in bags]))

    def own_votes(self) -> float:
        return float(_votes(self.codes, self.marks, *_filed(self.codes, self.marks, np.zeros_like(self.codes)), 1)[0])

    def normalised(self) -> "Bag":
        return self.scaled(self.own_votes() ** -0.5)

    def scaled(self, factor: float) -> "Bag":
        return Bag(self.codes, self.marks * np.array([1, 1, factor], np.float32))


class Ballot:
    def __init__(self, moments: Sequence[Bag]) -> None:
        every, self._size = Bag.joined(moments), len(moments)
        numbers = np.repeat(np.arange(len(moments)), [len(bag.codes) for bag in moments])
        self._filed = _filed(every.codes, every.marks, numbers)

    def votes(self, bag: Bag) -> Floats:
        """For each moment."""
        return _votes(bag.codes, bag.marks, *self._filed, self._size)


@kernel("Tuple((i8[::1], f4[:, ::1], u4[::1]))(i8[::1], f4[:, ::1], i8[::1])")
def _filed(codes: Indices, marks: Floats, moments: Indices) -> tuple[Indices, Floats, Indices]:
    """Sorted by code: where each code starts, the marks as three rows, and their moments."""
    starts = np.zeros(codes.max() + 3, np.int64)
    for code in codes:
        starts[code + 2] += 1
    starts = np.cumsum(starts)
    filed, numbers = np.empty((3, len(codes)), np.float32), np.empty(len(codes), np.uint32)
    for at, code in enumerate(codes):
        to = starts[code + 1]
        filed[0, to], filed[1, to], filed[2, to], numbers[to] = marks[at, 0], marks[at, 1], marks[at, 2], moments[at]
        starts[code + 1] += 1
    return starts[:-1], filed, numbers  # type: ignore[return-value]


@kernel("f4[::1](i8[::1], f4[:, ::1], i8[::1], f4[:, ::1], u4[::1], i8)")
def _votes(codes: Indices, marks: Floats, starts: Indices, filed: Floats, moments: Indices, size: int) -> Floats:
    """The fourth power below is a bell curve that ends at distance 1."""
    votes, cast = np.zeros(size, np.float32), np.empty(len(moments), np.float32)
    for at, code in enumerate(codes):
        if code + 1 < len(starts):
            first, end = starts[code], starts[code + 1]
            x, y, weight = marks[at, 0], marks[at, 1], marks[at, 2]
            xs, ys, weights, targets = filed[0, first:end], filed[1, first:end], filed[2, first:end], moments[first:end]
            for other in range(len(xs)):
                near = max(np.float32(1) - (xs[other] - x) ** 2 - (ys[other] - y) ** 2, np.float32(0))
                cast[other] = near * near * near * near * weights[other] * weight
            for other in range(len(xs)):
                votes[targets[other]] += cast[other]
    return votes
