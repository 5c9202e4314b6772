"""A stream's votes, which are counted crop by crop, against those of a whole clip."""

from itertools import cycle

import numpy as np
import pytest

from gestured.models.library.gestures import Example
from gestured.pipelines.rgbd.channel import _KEPT_CROPS, DepthChannel
from gestured.pipelines.rgbd.quantization import quantized_keypoints
from gestured.pipelines.rgbd.views import DepthMethod, PhaseModels
from gestured.pipelines.rgbd.votes import pooled
from gestured.pipelines.spans import Span
from gestured.sensors.simulation.performer import MOTIONS
from tests.harness import filmed, shown


@pytest.mark.parametrize("voting", [False, True])
def test_a_span_is_as_alike_as_its_clip_also_when_the_rows_wrap_around(voting):
    track, other = (filmed(shown(gesture)) for gesture in list(MOTIONS)[:2])
    method, channel = DepthMethod(voting, with_forests=True), DepthChannel()
    models = PhaseModels(method, [([Example(other)], False), ([Example(track)], False)])
    expected = models.likenesses(models.votes(list(map(pooled, method.of(track)))))
    crops, chosen = quantized_keypoints(track, False, True), np.array([1, 0])
    # Earlier crops use up the rows, so that the clip begins in the last ones and ends in the first.
    earlier = np.arange(len(crops) // 2 - _KEPT_CROPS, 0) / 15 - 10
    for t, keypoints in zip(earlier, cycle(quantized_keypoints(other, False, True))):
        channel.add(t, keypoints)
    channel._matrices(method, models, Span(earlier[0], earlier[-1]), chosen)
    for t, keypoints in zip(track.crops.t, crops, strict=True):
        channel.add(t, keypoints)
    matrices = channel._matrices(method, models, Span(*method.movement(track)), chosen)
    assert matrices == pytest.approx(expected[:, chosen], abs=1e-4)
