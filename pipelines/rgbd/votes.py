"""The implicit shape model: every enrolled keypoint, filed under its codes, votes for its phase of its gesture.

A keypoint that shares a code with it, and lies near it relative to the head, collects that vote. Divided by what each
side would collect from itself, the votes are a likeness from 0 to 1 that does not depend on the other gestures.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.sensors.frames import Floats, Indices
from gestured.sensors.kernel import kernel


@dataclass(frozen=True, eq=False)
class Bag:
    """One crop's keypoints, a row for each of their codes. marks: (N, 3), x and y in reaches, and a weight."""

    codes: Indices
    marks: Floats

    @classmethod
    def joined(cls, bags: Sequence[Bag]) -> Bag:
        return cls(np.concatenate([bag.codes for bag in bags]), np.concatenate([bag.marks for bag in bags]))

    def own_votes(self) -> float:
        return float(_votes(self.codes, self.marks, *_by_code(self.codes, self.marks, np.zeros_like(self.codes)), 1)[0])


# The bags of a window of crops, each with a factor for its weights. Windows overlap, so they share their bags.
Window = list[tuple[Bag, float]]


def pooled(window: Window) -> Bag:
    bag = Bag.joined([bag for bag, _ in window])
    bag.marks[:, 2] *= np.repeat([factor for _, factor in window], [len(bag.codes) for bag, _ in window])
    return bag


class VoteTable:
    """Votes add up, so a bag's are counted once, however many windows it is in."""

    def __init__(self, windows: Sequence[Window]) -> None:
        numbers: dict[Bag, int] = {}
        self._sources = np.array([numbers.setdefault(bag, len(numbers)) for window in windows for bag, _ in window])
        self._factors = np.array([factor for window in windows for _, factor in window], np.float32)
        self._starts = np.cumsum([0, *map(len, windows[:-1])])
        every, self._size = Bag.joined(list(numbers)), len(numbers)
        owners = np.arange(self._size).repeat([len(bag.codes) for bag in numbers])
        self._by_code = _by_code(every.codes, every.marks, owners)

    def votes(self, bag: Bag) -> Floats:
        """For each window."""
        votes = _votes(bag.codes, bag.marks, *self._by_code, self._size)
        return np.asarray(np.add.reduceat(votes[self._sources] * self._factors, self._starts))


@kernel("Tuple((i8[::1], f4[:, ::1], u4[::1]))(i8[::1], f4[:, ::1], i8[::1])")
def _by_code(codes: Indices, marks: Floats, owners: Indices) -> tuple[Indices, Floats, Indices]:
    """Sorted by code: where each code starts, the marks as three rows, and the bag that each is from."""
    starts = np.zeros(codes.max() + 3, np.int64)
    for code in codes:
        starts[code + 2] += 1
    starts = np.cumsum(starts)
    filed, numbers = np.empty((3, len(codes)), np.float32), np.empty(len(codes), np.uint32)
    for at, code in enumerate(codes):
        to = starts[code + 1]
        filed[0, to], filed[1, to], filed[2, to], numbers[to] = marks[at, 0], marks[at, 1], marks[at, 2], owners[at]
        starts[code + 1] += 1
    return starts[:-1], filed, numbers  # type: ignore[return-value]


@kernel("f4[::1](i8[::1], f4[:, ::1], i8[::1], f4[:, ::1], u4[::1], i8)")
def _votes(codes: Indices, marks: Floats, starts: Indices, filed: Floats, owners: Indices, size: int) -> Floats:
    """The fourth power below is a bell curve that ends at distance 1."""
    votes, cast = np.zeros(size, np.float32), np.empty(len(owners), np.float32)
    for at, code in enumerate(codes):
        if code + 1 < len(starts):
            first, end = starts[code], starts[code + 1]
            x, y, weight = marks[at, 0], marks[at, 1], marks[at, 2]
            xs, ys, weights, targets = filed[0, first:end], filed[1, first:end], filed[2, first:end], owners[first:end]
            for other in range(len(xs)):
                near = max(np.float32(1) - (xs[other] - x) ** 2 - (ys[other] - y) ** 2, np.float32(0))
                cast[other] = near * near * near * near * weights[other] * weight
            for other in range(len(xs)):
                votes[targets[other]] += cast[other]
    return votes
