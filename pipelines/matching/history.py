"""The latest ticks of a stream."""

import numpy as np

from gestured.sensors.frames import Floats

HISTORY_TICKS = 384  # the longest span that is proposed, with what comes before and after it


class History:
    """Always as one array."""

    def __init__(self, values: int) -> None:
        self._rows, self._filled = np.empty((2 * HISTORY_TICKS, values), np.float32), 0
        self.tick = -1

    @property
    def recent(self) -> Floats:
        return self._rows[: self._filled]

    @property
    def first_tick(self) -> int:
        """That of the first row of `recent`."""
        return self.tick + 1 - self._filled

    def add(self, row: Floats) -> Floats:
        if self._filled == len(self._rows):
            self._filled //= 2
            self._rows[: self._filled] = self._rows[self._filled :]
        self._rows[self._filled] = row
        self._filled, self.tick = self._filled + 1, self.tick + 1
        return self.recent
