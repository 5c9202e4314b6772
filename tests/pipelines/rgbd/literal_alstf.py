"""ALSTF as its paper has it, in plain OpenCV and NumPy: the oracle for the fast code, and its speed baseline."""

import cv2
import numpy as np

SIGMAS = [1.6 * 1.4**level for level in range(5)]


def is_static(grey, next_grey):
    return np.corrcoef(grey.ravel(), next_grey.ravel())[0, 1] >= 0.995


def otsu(values):
    counts, edges = np.histogram(values, 64)
    levels = np.arange(64)

    def between(edge):
        low, high = counts[:edge], counts[edge:]
        if not (low.any() and high.any()):
            return 0
        return (
            low.sum()
            * high.sum()
            * (np.average(levels[:edge], weights=low) - np.average(levels[edge:], weights=high)) ** 2
        )

    return edges[max(range(64), key=between)] if np.ptp(values) else np.min(values)


def moving_lines(grey_speeds, depth_speeds):
    """Equations 1 to 5."""
    grey, depth = (np.abs(speeds).var(axis=1) for speeds in (grey_speeds, depth_speeds))
    grey, depth = grey / (grey.max() or 1), depth / (depth.max() or 1)
    weight = np.divide(depth, grey + depth, np.full_like(grey, 0.5), where=grey + depth > 0)
    combined = weight * np.exp(grey) + (1 - weight) * np.exp(depth)
    lower = combined[combined < otsu(combined)]
    return combined >= (otsu(lower) if len(lower) else np.inf)


def histogram(xs, ys, cells):
    directions = np.floor((np.arctan2(ys, xs) + np.pi / 8) / (np.pi / 4)).astype(int) % 8
    rows, columns = np.indices(xs.shape) * cells // len(xs)
    return np.bincount(((rows * cells + columns) * 8 + directions).ravel(), np.hypot(xs, ys).ravel(), cells * cells * 8)


def descriptor(grey, depth, grey_flow, depth_flow, floors=(0, 0, 0, 0)):
    """Of patches that are one pixel larger than their size each way, for the differences of equation 8."""

    def gradients(a, b):
        return [d for patch in (a, b) for d in (np.diff(patch, axis=1)[:-1], np.diff(patch, axis=0)[:, :-1])]

    spaces = [
        gradients(grey, depth),
        [flow[:-1, :-1, axis] for flow in (grey_flow, depth_flow) for axis in (0, 1)],
        gradients(grey_flow[..., 0], depth_flow[..., 0]),
        gradients(grey_flow[..., 1], depth_flow[..., 1]),
    ]
    parts = []
    for cells, used in ((4, spaces[:2]), (2, spaces)):
        for (x, y, z1, z2), floor in zip(used, floors, strict=False):
            for plane in ((x, y), (x, z1), (y, z2), (z1, z2)):
                counts = histogram(*plane, cells)
                parts.append(np.sqrt(counts / (counts.sum() + floor + 1e-9)))
    return np.concatenate(parts)


def descriptors(grey, depth, next_grey, next_depth):
    """(N, 1536) for a pair of 320 × 240 frames, with 8-bit depth."""
    pairs = (grey, next_grey), (depth, next_depth)
    flows = [cv2.calcOpticalFlowFarneback(*pair, None, 0.5, 3, 15, 3, 5, 1.2, 0) for pair in pairs]
    rows, columns = moving_lines(*(f[..., 0] for f in flows)), moving_lines(*(f[..., 1].T for f in flows))
    count, regions = cv2.connectedComponents(np.outer(rows, columns).astype(np.uint8), connectivity=4)
    space = [[[cv2.GaussianBlur(picture, (0, 0), sigma) for picture in pair] for pair in pairs] for sigma in SIGMAS]
    found = []
    for level in space[1:-1]:
        corners = [
            cv2.goodFeaturesToTrack(now, 200, 0.01, 3, mask=(regions > 0).astype(np.uint8), useHarrisDetector=True)
            for now, _ in level
        ]
        points = np.concatenate([np.empty((0, 1, 2), "f"), *(some for some in corners if some is not None)])
        if not len(points):
            continue
        speeds = [
            np.linalg.norm(cv2.calcOpticalFlowPyrLK(*pair, points, None)[0] - points, axis=2)[:, 0] for pair in level
        ]
        xs, ys = points[:, 0].astype(int).T
        padded = [
            np.pad(p.astype("f"), [(16, 17)] * 2 + [(0, 0)] * (p.ndim - 2), "edge")
            for p in (level[0][0], level[1][0], *flows)
        ]
        for region in range(1, count):
            here = (regions[ys, xs] == region) & (depth[ys, xs] > 0)
            if here.any():
                near = depth[ys, xs] <= otsu(depth[ys, xs][here])
                kept = here & near & (speeds[0] >= otsu(speeds[0][here])) & (speeds[1] >= otsu(speeds[1][here]))
                found += [
                    descriptor(*(p[y : y + 33, x : x + 33] for p in padded))
                    for x, y in zip(xs[kept], ys[kept], strict=True)
                ]
    return np.array(found, np.float32).reshape(-1, 1536)
