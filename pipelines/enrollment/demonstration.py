"""Choosing between what the modalities find in a take, and cutting the demonstration out of it."""

from collections.abc import Sequence

from gestured.models.library.gestures import Example
from gestured.models.library.settings import EnrollmentError, Kind
from gestured.pipelines.enrollment.segmentation import Progress, Take, TakeSegmenter
from gestured.pipelines.protocol import Demonstration, Modality
from gestured.sensors.track import Track

_MARGIN_S = 0.8  # kept around a demonstration, so that a later release can trim it otherwise


def find_demonstration(
    modalities: Sequence[Modality], track: Track, kind: Kind | None, is_live: bool
) -> Demonstration | Progress:
    """The largest in a whole take, or the first complete one in a live take, which is still growing.

    The first modality that finds a distinctive one decides. If all refuse a take, the one that saw most says why.
    """
    takes, refusals, segmenters = list[Take](), list[EnrollmentError](), list[TakeSegmenter]()
    for modality in modalities:
        try:
            segmenters.append(modality.segmenter(track, is_live))
        except EnrollmentError as refusal:
            refusals.append(refusal)
    for segmenter in segmenters:
        try:
            take = segmenter.first_complete(kind) if is_live else segmenter.largest(kind)
        except EnrollmentError as refusal:
            if refusal.code == "too_long" and not takes:
                raise
            refusals.append(refusal)
            continue
        if take == "recording":
            return take
        if isinstance(take, Take):
            # An arm can seem to keep still while its hand draws small circles.
            is_pose = kind == "pose" or not any(
                each.travels_during(take.hold) for each in segmenters if each is not segmenter
            )
            if take.is_distinctive and (take.kind == "motion" or is_pose):
                return _cut(track, take, takes)
            takes.append(take)
    if takes:
        return _cut(track, takes[0], takes)
    if is_live:
        return "waiting"
    raise min(refusals, key=lambda refusal: refusal.code == "nobody_seen")


def _cut(track: Track, take: Take, others: Sequence[Take]) -> Demonstration:
    """What any modality saw of it is kept: one may see only the way up, and another the pause and the way down."""
    same = [take, *(other for other in others if other.start < take.end and other.end > take.start)]
    start, end = min(each.start for each in same) - _MARGIN_S, max(each.end for each in same) + _MARGIN_S
    return Demonstration(take.kind, Example(track.between(start, end).from_zero()))
