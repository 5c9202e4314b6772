"""Weighing one pipeline's candidate against what the others made of the same performance."""

import statistics

from gestured.pipelines.candidates import Candidate
from gestured.pipelines.decision.parameters import FUSION as PARAMS
from gestured.pipelines.registry import DEPTH_PIPELINES


def is_supported(candidate: Candidate) -> bool:
    """Whether it matches on average, over the pipelines that know the gesture and saw the performance."""
    others = [
        PARAMS.worst_score if own.score is None else min(own.score, PARAMS.worst_score)
        for pipeline, own in (candidate.pipeline_scores or {}).items()
        if pipeline != candidate.pipeline
    ]
    if not others or (candidate.pipeline not in DEPTH_PIPELINES and candidate.score < PARAMS.sure_score):
        return True
    return statistics.fmean([candidate.score, *others]) < PARAMS.mean_limit


def agreeing_pipelines(candidate: Candidate) -> list[str]:
    """Its own first."""
    scores = (candidate.pipeline_scores or {}).items()
    return [
        *dict.fromkeys([candidate.pipeline, *(name for name, own in scores if own.score is not None and own.score < 1)])
    ]
