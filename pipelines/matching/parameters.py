"""The tuned numbers that all pipelines match with. A score is a distance as a share of its threshold."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SpottingParameters:
    """Each pipeline sets the first three, which are scores."""

    proposal_limit: float  # the stream is matched at its own pace, which costs more than the verified span will
    evidence_score: float  # a span's evidence is its movement, times how far its score is below this
    # A rival is a path that covers half of a span and has more to come. It costs no more than the span or than the
    # first of these, and its last ticks cost less than the second.
    rival_scores: tuple[float, float]
    max_wait_ticks: int = 60  # for a rival
    rival_cover: float = 0.5
    rival_frames_left: int = 3  # with no more left, it will be proposed within the confirmation
    under_way_score: float = 1.0  # of a path that may still match: more only delays the gestures that wait for it
    min_under_way_ticks: int = 3  # every template has a path that has only just begun
    confirm_ticks: int = 2  # in which a slightly longer span may still be better
    max_proposals: int = 4  # verified in one tick, which bounds the cost of a large library
    warp_penalty: float = 0.07  # for each step off the diagonal
    shared: float = 0.2  # of the shorter span: back-to-back gestures may have this much in common
    adjoining_ticks: int = 22  # between two halves of a movement that repeats itself
    whole_share: float = 1.5  # of a demonstration: two adjoining spans that hold less are one performance
    idle_ticks: int = 20  # no motion ends in so long a rest


@dataclass(frozen=True)
class ModelParameters:
    """Each posture model has its own. Distances are in a posture's unit."""

    min_movement: float  # how far some part must go in a demonstrated motion
    still_spread: float  # a demonstrated pose is kept this still
    min_hold_s: float  # for this long
    trim_shares: tuple[float, float]  # of a motion's reach, cut from each end, so that an event need not wait for it
    kept_pause_ticks: int  # this much of the pause at the end of a motion belongs to it
    settling: tuple[tuple[int, float], ...]  # a pose is held once, for any pair, so many ticks have at most that spread
    doubt_ticks: float  # it takes this much longer for one that barely matches
    spotting: SpottingParameters


@dataclass(frozen=True)
class MotionParameters:
    """Distances are in a posture's unit. Powers and weights were fitted on recordings of real people."""

    heading_length: float = 0.15  # going the wrong way is as bad as being 0.3 off
    warp_penalty: float = 0.1
    window_parts: int = 3  # an alignment strays from the diagonal by at most a third
    idle_range: float = 0.02  # well below the least movement of any model
    involvement_power: float = 5  # so that only the parts that move most count as used
    # Chance imitates a long, lively movement less easily than a short or slow one, and people repeat it less exactly.
    # A wide movement is mostly the way up and down, which every gesture of those arms shares.
    vigour_power: float = 0.8
    length_power: float = 0.35
    size_power: float = 0.45
    max_length_s: float = 5  # beyond which the threshold grows no further
    # Alignment forgives the right shape at the wrong size or speed. These penalties, on log ratios, do not.
    size_penalty: float = 0.25
    vigour_penalty: float = 0.45
    speed_penalty: float = 1.5
    free_speed_ratio: float = 2
    # Reversed, cut short at either end, and left out. One wins only if clearly closer: many are their own reverse.
    near_miss_margins: tuple[float, ...] = (0.7, 0.7, 0.7, 0.85)
    near_miss_edge_parts: int = 5  # the way up or down is a fifth of a motion
    # Finding the cycle of a motion that repeats itself.
    cycle_likeness: float = 0.7  # the distance between two cycles, as a share of their own spread
    min_cycle_ticks: int = 4
    min_cycle_spread: float = 0.08
    longer_cycle_gain: float = 0.85  # a longer period must be this much more alike, or it is a multiple
    min_cycles_to_drop_one: float = 2.8
    other_count_strictness: float = 1.15  # so that "twice" and "three times" can still be two gestures
    examples_power: float = 0.05  # several examples cover more ground, so each needs to reach a little less far


@dataclass(frozen=True)
class PoseParameters:
    """Distances are in a posture's unit."""

    release_score: float = 1.35  # leaving takes more than entering, so that a pose at its threshold does not flicker
    release_ticks: int = 3  # nor does it end for a frame or two that the tracker got wrong
    lost_s: float = 0.3  # a hand or an arm may be unseen for this long, and still hold its pose
    max_candidates: int = 4  # the nearest poses that are followed, which bounds the cost of a large library
    path_weight: float = 0.6  # a pose may be held anywhere, but not on the move
    carried_distance: float = (
        0.14  # about a palm: a hand that rises this far into view, or sinks out of it, was not hidden
    )
    carried_ticks: int = 8  # within which it does so on its way out
    entering_ticks: int = 15  # before a pose is near, in which the person may be seen outside it
    idle_weight: float = 0.5  # a part that weighs no more in a pose is only at rest, and need not be seen
    # The way into a pose is about straight. Any further way was fidgeting, which passes through all poses.
    restless_ticks: int = 30
    direct_travel: float = 2.2  # times the furthest distance from the pose
    restless_detour: float = 1.0  # with this much more, the wait is at its longest
    jitter_per_tick: float = 0.003
    # A pose in which some motion pauses must be held for longer than that pause.
    pause_speed: float = 0.25  # a second
    min_pause_ticks: int = 3
    pause_margin: float = 1.5
    max_wait_s: float = 2


@dataclass(frozen=True)
class IndexParameters:
    max_ridge_examples: int = 800  # comparing each with each takes a second here, and helps less the more there are
    ridge: float = 0.1  # regularises the weights of examples that are nearly alike
    nearest_shares: tuple[float, ...] = (0.8, 0.2)  # of a gesture's nearest examples: the second steadies the first
    centre_share: float = 0.75  # for single frames, the mean of a gesture's examples is steadier than the nearest
    prior_pairs: int = 20  # of examples of one gesture, at which the learned covariance is trusted half
    max_sample_frames: int = 100_000  # more would hardly change the covariance
    frames_per_value: int = 10  # needed to show which principal components can go
    min_contrast_length: float = 0.05  # keeps a frame that is nearly average from being enlarged


MOTIONS, POSES, INDEX = MotionParameters(), PoseParameters(), IndexParameters()
