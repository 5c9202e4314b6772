"""The tuned numbers of the `alstf` and `voting` pipelines. Pixels and depth levels are a depth crop's."""

from dataclasses import dataclass

from gestured.pipelines.matching.parameters import SpottingParameters


@dataclass(frozen=True)
class FeatureParameters:
    max_moving_keypoints: int = 42  # seven for each picture of the scale space: more cost time and add little
    max_salient_keypoints: int = 24  # four for each
    salient_levels: int = 14  # 7 cm nearer than at rest, which breathing and swaying are not
    resting_s: float = 5  # whatever stays for this long is the new resting depth


@dataclass(frozen=True)
class VoteParameters:
    reach_pixels: float = 45.0  # half a metre; a vote counts half at two fifths of it
    rest_weight: float = 3.0  # in keypoints: a crop with fewer mostly shows stillness, and is like others that do
    min_keypoints: int = 12  # in a whole clip: fewer are noise
    contrast: float = 0.7  # the power of the votes: one crop that fits very well must not make up for many that do not
    phases: int = 12  # in which a clip is ranked: enough for the order of three or four strokes
    warp_penalty: float = 0.02
    ranking_trim: tuple[float, float] = (0.02, 0.98)  # quantiles of the keypoints' times: the rest are strays
    voting_weight: float = 2.0  # beside the other pipelines' views
    alstf_weight: float = 0.5  # less, since it has the same keypoints with coarser codes


@dataclass(frozen=True)
class DepthSpottingParameters:
    alstf_threshold: float = 0.9  # a mean cost, for a gesture of `usual_s`
    voting_threshold: float = 0.98
    usual_s: float = 2.5
    length_power: float = 0.1  # chance imitates a longer gesture less easily
    template_trim: tuple[float, float] = (0.06, 0.92)  # quantiles of the keypoints' times
    min_template_frames: int = 4
    template_radius_s: float = 0.16  # one crop's keypoints are too few to go by
    stream_window_s: float = 0.25
    max_window_crops: int = 8
    # No crop counts too much either way, least of all one of stillness.
    least_likeness: float = 0.1
    least_cost: float = 0.5
    # Alignment forgives too little movement, and the wrong speed. These penalties, on log ratios, do not.
    keypoints_penalty: float = 0.45
    keypoints_slack: float = 0.3
    duration_penalty: float = 0.5
    duration_slack: float = 0.5
    travel_slack: float = 0.45
    min_amount: float = 0.1  # added to both sides of each ratio
    tracked_share: float = 0.5  # of a live take: with joints in more, they tell a gesture from a fidget better
    spotting: SpottingParameters = SpottingParameters(
        proposal_limit=1.0, evidence_score=1.3, rival_scores=(0.8, 1.2), max_wait_ticks=30
    )


FEATURES, VOTES, SPOTTING = FeatureParameters(), VoteParameters(), DepthSpottingParameters()
