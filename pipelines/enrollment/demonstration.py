"""Choosing between what the pipelines find in a take, and cutting the demonstration out of it."""

from collections.abc import Sequence

from gestured.models.library.gestures import Example
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.enrollment.segmentation import Progress, Take
from gestured.pipelines.protocol import Demonstration, Pipeline
from gestured.sensors.track import Track

_MARGIN_S = 0.8  # kept around a demonstration, so that a later release can trim it otherwise


def find_demonstration(
    pipelines: Sequence[Pipeline], track: Track, kind: Kind | None, is_live: bool
) -> Demonstration | Progress:
    """The largest in a whole take, or the first complete one in a live take, which is still growing.

    The first pipeline that finds a distinctive one decides. If all refuse a take, the one that saw most says why.
    """
    takes, refusals = list[Take](), list[EnrollmentError]()
    for pipeline in pipelines:
        try:
            segmenter = pipeline.segmenter(track, is_live)
            take = segmenter.first_complete(kind) if is_live else segmenter.largest(kind)
        except EnrollmentError as refusal:
            if refusal.code == "too_long" and not takes:
                raise
            refusals.append(refusal)
            continue
        if take == "recording":
            return take
        if isinstance(take, Take):
            if take.is_distinctive:
                return _cut(track, take)
            takes.append(take)
    if takes:
        return _cut(track, takes[0])
    if is_live:
        return "waiting"
    raise min(refusals, key=lambda refusal: refusal.code == "nobody_seen")


def _cut(track: Track, take: Take) -> Demonstration:
    return Demonstration(take.kind, Example(track.between(take.start - _MARGIN_S, take.end + _MARGIN_S).from_zero()))
