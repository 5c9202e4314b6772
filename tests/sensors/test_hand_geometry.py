import numpy as np

from gestured.sensors.hand_geometry import palm_size, point_distances


def test_distances_between_points_are_in_palm_sizes_and_unknown_for_an_unseen_hand():
    hands = np.random.default_rng(0).normal(size=(5, 2, 21, 3)).astype(np.float32)
    hands[3, 1] = np.nan
    pairs = np.array([(4, 8), (20, 0), (7, 7)])
    metres = np.linalg.norm(hands[..., pairs[:, 0], :] - hands[..., pairs[:, 1], :], axis=-1)
    np.testing.assert_allclose(point_distances(3 * hands, pairs), metres / palm_size(hands)[..., None], rtol=1e-5)
    assert np.isnan(point_distances(hands[3, 1], pairs)).all()
