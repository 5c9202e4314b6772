"""What the tracker gave in a frame, and which of that a gesture needs."""

from enum import Flag, auto

import numpy as np

from gestured.pipelines.matching.judging import Judgement
from gestured.pipelines.matching.templates import BODY, DEPTH
from gestured.pipelines.options import TrackingOptions
from gestured.sensors.frames import LEFT, RIGHT, WRIST, Frame


class Visible(Flag):
    """IGNORED: somebody is tracked, but is not the operator or has their back to the camera."""

    LEFT_ARM = auto()
    RIGHT_ARM = auto()
    HAND = auto()
    DEPTH = auto()
    IGNORED = auto()


def visible_in(frame: Frame, tracking: TrackingOptions) -> Visible:
    # A track's file may hold crops that no chosen pipeline reads.
    visible = Visible.DEPTH if frame.crop and tracking.crops else Visible(0)
    if not frame.people:
        return visible
    person = frame.people[0]
    if not frame.primary or person.is_turned_away:
        visible |= Visible.IGNORED
    if person.hands is not None and np.isfinite(person.hands).any():
        visible |= Visible.HAND
    for side, arm in ((LEFT, Visible.LEFT_ARM), (RIGHT, Visible.RIGHT_ARM)):
        if person.body is not None and np.isfinite(person.body[side + WRIST]).all():
            visible |= arm
    return visible


def needed_by(match: Judgement) -> list[Visible]:
    """Any one of them is enough for its template."""
    arms = {"left": Visible.LEFT_ARM, "right": Visible.RIGHT_ARM, "both": Visible.LEFT_ARM | Visible.RIGHT_ARM}
    by_modality = {BODY: [arms[match.side]] if match.side else [*arms.values()], DEPTH: [Visible.DEPTH]}
    return [parts for modality in match.template.sufficient for parts in by_modality.get(modality, [Visible.HAND])]
