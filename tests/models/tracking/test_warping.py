import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestured.models.tracking.warping import warped


@given(st.floats(-180, 180), st.floats(0.3, 3), st.floats(-100, 100), st.floats(-100, 100))
def test_a_warp_samples_within_a_thirty_second_of_a_pixel(degrees, scale, x, y):
    """Each pixel of the picture holds its own position, in hundredths."""
    picture = (100 * np.dstack(np.meshgrid(np.arange(200), np.arange(150)))).astype(np.uint16)
    matrix = cv2.getRotationMatrix2D((x + 100, y + 75), degrees, scale)
    wanted = np.dstack([*np.meshgrid(np.arange(90), np.arange(60)), np.ones((60, 90))]) @ matrix.T
    inside = ((wanted >= 0) & (wanted <= (199, 149))).all(axis=2)
    outside = ((wanted < -1) | (wanted > (200, 150))).any(axis=2)
    for interpolate, tolerance in ((True, 1 / 32), (False, 0.502)):
        result = warped(picture, matrix, (60, 90), interpolate) / 100
        assert np.abs(result - wanted)[inside].max(initial=0) <= tolerance
        assert not result[outside].any()


def test_a_position_beyond_sixteen_bits_does_not_wrap_into_the_picture():
    assert not warped(np.full((8, 8), 255, np.uint8), np.array([[1.0, 0, 65536], [0, 1, 0]]), (8, 8)).any()


@pytest.mark.parametrize(("interpolate", "checksum"), [(True, 2328359930), (False, 2475954915)])
def test_the_pixels_are_those_of_release_0_2_0(interpolate, checksum):
    """The checksums are of `cv2.warpAffine` in OpenCV 4.11, which that release used."""
    picture = (np.arange(48 * 64 * 3) * 7919 % 256).astype(np.uint8).reshape(48, 64, 3)
    matrix = np.array([[1.37, -0.21, -3.3], [0.21, 1.37, -7.7]])
    assert zlib.crc32(warped(picture, matrix, (30, 40), interpolate)) == checksum
