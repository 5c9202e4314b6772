"""When and where to run a detector. Following what is known is cheap, and searching is not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.models.tracking.change_detection import ChangeDetector
from gestured.models.tracking.regions import Region
from gestured.sensors.frames import Picture


@dataclass(frozen=True)
class SearchParameters:
    first_idle_s: float = 5.0  # until a still scene is searched again, in case someone was overlooked
    later_idle_s: float = 20.0  # between further searches of it
    min_changed_cells: int = 2  # outside the known regions: a single one is mostly a known person's elbow or shadow
    zoom_margin: float = 1.5  # times the extent of the changes: a person is larger than the part of them that moves
    min_zoom_share: float = 0.55  # of the picture's side: a smaller region would cut a near person off
    max_zoom_share: float = 0.8  # a larger region shows hardly more than the whole picture does


PARAMS = SearchParameters()


class SearchScheduler:
    """For one detector. It runs after something has changed where nobody is known to be."""

    def __init__(self) -> None:
        self._searched_t, self._was_zoomed, self._was_idle = -np.inf, False, False
        self._change_detector: ChangeDetector | None = None

    def request(self) -> None:
        """Something was lost, so search again even if nothing changes."""
        self._change_detector = None

    def due(self, t: float, picture: Picture, interval_s: float, known: Sequence[Region]) -> Region | None:
        """The region to search now, if any. Changes within the `known` regions are explained, and do not count."""
        if t - self._searched_t < interval_s:
            return None
        region = whole = Region.whole(picture)
        idle_s = PARAMS.later_idle_s if self._was_idle else PARAMS.first_idle_s
        is_idle = self._change_detector is not None and t - self._searched_t >= idle_s
        if self._change_detector and not is_idle:
            changes = self._change_detector.changes(picture)
            for explained in known if len(changes) else ():
                changes = changes[(np.abs(changes - explained.centre) > explained.side / 2).any(axis=1)]
            if len(changes) < PARAMS.min_changed_cells:
                return None
            # Every other search zooms in, because the detectors miss what is small in the whole picture.
            low, high = changes.min(axis=0), changes.max(axis=0)
            side = max(PARAMS.zoom_margin * float((high - low).max()), PARAMS.min_zoom_share * whole.side)
            self._was_zoomed = not self._was_zoomed and side < PARAMS.max_zoom_share * whole.side
            x, y = ((low + high) / 2).tolist()
            region = Region(x, y, side) if self._was_zoomed else whole
        self._searched_t, self._change_detector, self._was_idle = t, ChangeDetector(picture, whole), is_idle
        return region
