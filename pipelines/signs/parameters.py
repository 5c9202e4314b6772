"""The tuned numbers of the `signs` pipeline. Weights have no unit, and were fitted on recordings of real signers."""

from dataclasses import dataclass

from gestured.pipelines.matching.index import Alignment
from gestured.pipelines.matching.metric import Learning
from gestured.pipelines.skeleton.parameters import BodyPathWeights


@dataclass(frozen=True)
class SignsParameters:
    frames: int = 20  # the paper's
    face_m: float = 0.27  # a face's diagonal, which is the paper's unit
    face_palms: float = 3.0  # the same, where only hands are seen
    min_arm_movement_m: float = 0.06  # less than `skeleton` asks, because many signs hardly move the arms

    arms_weight: float = 2.0  # beside the other pipelines' views
    arms_alignment: Alignment = Alignment(window=10, penalty=0.03)
    arms_learning: Learning = Learning(shrinkage=0.5, contrast=0.75, values=96)
    arms: BodyPathWeights = BodyPathWeights(
        frames=20,
        points=(("elbow", 1.0), ("wrist", 1.0), ("between", 0.5), ("forearm", 1.0), ("hand", 0.5), ("head", 1.0)),
        place=0.8,
        heading=0.2,
        focus=0.5,
    )

    hands_weight: float = 0.5
    hands_alignment: Alignment = Alignment(window=5, penalty=0.04)
    hands_learning: Learning = Learning(shrinkage=0.4, contrast=1.0)
    summary_weight: float = 1.2  # more than the sequence's: signers repeat a movement as often as they like
    summary_learning: Learning = Learning(shrinkage=0.15, contrast=1.0, values=128)
    # These multiply both weights of the hands.
    relevance_with_body: float = 3.0  # where the hands were seen throughout
    relevance_alone: float = 0.5  # the views of `hands` count for more, until the vocabulary is large


PARAMS = SignsParameters()
