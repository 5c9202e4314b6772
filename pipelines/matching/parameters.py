"""The tuned numbers that all pipelines match with. A score is a distance as a share of its threshold."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelParameters:
    """Each posture model has its own. Distances are in a posture's unit."""

    min_movement: float  # how far some part must go in a demonstrated motion
    still_spread: float  # a demonstrated pose is kept this still
    trim_share: float  # of a motion's reach, cut from each end: people start and stop in different ways
    confirm_ticks: int  # after a turning point, which show whether the movement goes on
    rough_threshold: float  # of the embedding's distance: about where the calibrated threshold lies
    pose_radius: float  # about as far as two holds of one pose are apart
    held_radius: float  # a posture is kept for as long as every part stays this near
    settling: tuple[tuple[int, float], ...]  # a hold is steady if, for any pair, so many ticks have at most that spread
    max_unsteadiness: float  # times that spread: more is movement, however good the match


@dataclass(frozen=True)
class ProposalParameters:
    """Distances are in a posture's unit, and speeds in that unit a second."""

    min_stroke: float = 0.08  # between two turning points: less is jitter
    still_radius: float = 0.05  # by place and not by speed, so that a slow stroke adds up
    arrival_share: float = 0.15  # of a stroke's top speed: its slow end is not waited for
    min_ticks: int = 4
    max_ticks: int = 300  # the longest take, performed a little more slowly
    max_duration_ratio: float = 3.5  # of a span to a template, either way
    usual_speed_ratio: float = 1.6  # a performance is seldom faster than this many times its demonstration
    fragment_share: float = 0.7  # of a template: a span that holds less may be only the way up, or the way down
    max_points: int = 128  # more than the longest span has
    # A span may start at the latest turning points, and at the slowest of the earlier ones. This bounds the cost.
    latest_starts: int = 10
    earlier_starts: int = 10
    rarity_weight: float = 0.125  # the network's own: 1 over the slope of its log odds
    prefix_shares: tuple[float, ...] = (0.25, 0.35, 0.45, 0.55, 0.65, 0.75)  # of a template, which are waited for
    before_ticks: int = 10  # of the movement around a span
    after_ticks: int = 6
    least_context: float = 0.15  # added to that movement, since nobody keeps quite still
    min_seen_share: float = 0.4  # of a span: a hand that is seen for less says nothing about it
    lowered: float = 0.55  # below where a hand mostly is in a span, it is on its way from or to rest


@dataclass(frozen=True)
class SpottingParameters:
    proposal_limit: float = 1.5  # of a rough score
    max_templates: int = 5  # judged at one turning point, on so many spans: this bounds the cost of a large library
    max_spans: int = 4
    evidence_score: float = 1.15  # a span's evidence is its movement, times how far its score is below this
    shared: float = 0.25  # of the shorter span: back-to-back gestures may have this much in common
    # A match waits for a prefix whose rough score is below the limit, and is either good or about as good as its own.
    prefix_limit: float = 1.2
    good_prefix_score: float = 0.7
    prefix_margin: float = 1.05
    complete_share: float = 0.88  # of its template's travel: with less, a match also waits for its own continuation
    prefix_grace_s: float = 0.6  # for which a prefix outlasts a turning point at which it did not match
    pause_margin_s: float = 0.1  # a prefix ends in a stillness this long, plus so many times its template's longest
    pause_ratio: float = 1.3
    max_wait_s: float = 4.0
    way_s: float = 0.8  # a shorter motion, within `way_gap_s` of a pose of the same limb, is the way into it or out
    way_gap_s: float = 0.3
    way_out_speed_ratio: float = 2.0  # straight after a motion, a match that is this much too quick is its way out
    adjoining_s: float = 1.5  # between two halves of one performance
    whole_duration_ratio: float = 1.4  # of two such halves to their template: two performances take longer
    display_s: float = 0.6  # for which a motion's score is shown, so that the monitor misses none


@dataclass(frozen=True)
class FusionParameters:
    """The leading modality's share is 1."""

    shares_beside_body: tuple[tuple[str, float], ...] = (("hands", 0.7), ("depth", 1.25))
    minor_share: float = 0.1  # of the arm that raises a signing hand, and of its outline in depth
    worst_score: float = 1.4
    examples_power: float = 0.04  # several examples cover more ground, so each needs to reach a little less far


@dataclass(frozen=True)
class PoseParameters:
    """Distances are in a posture's unit."""

    release_score: float = 1.35  # leaving takes more than entering, so that a pose at its threshold does not flicker
    mirror_margin: float = 0.3  # of a pose's radius: a symmetrical pose is its own mirror image
    release_ticks: int = 3  # nor does it end for a frame or two that the tracker got wrong
    lost_s: float = 0.3  # a hand or an arm may be unseen for this long, and still hold its pose
    max_candidates: int = 4  # the nearest poses that are followed, which bounds the cost of a large library
    template_frames: int = 9  # of a demonstration, whose median is the template
    remembered_ticks: int = 60  # the longest hold that counts, and the way into it
    path_weight: float = 0.4  # a pose may be held anywhere, but not on the move
    carried_distance: float = (
        0.14  # about a palm: a hand that rises this far into view, or sinks out of it, was not hidden
    )
    carried_ticks: int = 8  # within which it does so on its way out
    entering_ticks: int = 15  # before a pose is near, in which the person may be seen outside it
    idle_weight: float = 0.5  # a part that weighs no more in a pose is only at rest, and need not be seen
    # The way into a pose is about straight. Any further way was fidgeting, which passes through all poses.
    restless_ticks: int = 30
    direct_travel: float = 1.5  # times the furthest distance from the pose
    restless_detour: float = 0.2
    jitter_per_tick: float = 0.003
    # A pose in which some motion pauses must be held for longer than that pause.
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


PROPOSALS, SPOTTING, FUSION = ProposalParameters(), SpottingParameters(), FusionParameters()
POSES, INDEX = PoseParameters(), IndexParameters()
