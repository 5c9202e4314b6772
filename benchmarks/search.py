"""A search of 1,000 signs beside dtaidistance, on the same features and one core: `python -m benchmarks.search`."""

import time

import numpy as np
from dtaidistance import dtw_ndim

from benchmarks.setting import DATA, one_core
from gestured import Clip, EnrollmentError, Recognizer
from gestured.evaluation.suite import read_suite
from gestured.pipelines.matching.ranking import Ranker, nearest
from gestured.pipelines.signs.options import SignsOptions
from gestured.pipelines.signs.pipeline import sign_views

TOP, TIMED = 20, 60


def milliseconds(action, inputs):
    """The median."""
    times = []
    for arguments in inputs:
        started = time.perf_counter()
        action(arguments)
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def main():
    one_core()
    rows = read_suite(DATA / "wlasl-signs.csv")
    recognizer, started, refused = Recognizer(["signs"]), time.perf_counter(), 0
    for row in rows:
        try:
            row.role == "enroll" and recognizer.enroll(row.label, Clip(row.file))
        except EnrollmentError:
            refused += 1
    clips = [Clip(row.file) for row in rows if row.role == "rank"]
    print(f"enrolling, with {refused} clips refused: {time.perf_counter() - started:.1f} s")
    print(f"the first search, which learns the metric: {milliseconds(recognizer.rank, clips[:1]) / 1000:.1f} s")
    pruned_ms = milliseconds(lambda clip: recognizer.rank(clip, TOP), clips[1:200])
    print(f"rank(clip, top={TOP}), features included: {pruned_ms:.2f} ms")
    print(f"rank(clip), every gesture: {milliseconds(recognizer.rank, clips[200:300]):.2f} ms")

    _, *views = sign_views(SignsOptions())
    ranker = Ranker(views, list(recognizer.library.gestures.values()))
    indexes = [ranker.index(view) for view in views]
    queries = [q for clip in clips if all(q := [index.queries(clip.track) for index in indexes])]

    def search(query, top=TOP):
        return nearest(
            [index.search(q) for index, q in zip(indexes, query, strict=True)], [v.weight for v in views], top
        )

    changed = sum(search(query) != search(query, None)[:TOP] for query in queries)
    print(f"answers that pruning changed: {changed} of {len(queries)}")

    # The peer does only the DTW, in its C core and in the same window, for a query and its mirror image as we do.
    templates = indexes[0].frames.reshape(indexes[0].size, *queries[0][0][0].shape).astype(np.float64)
    series = np.concatenate([templates[:2], templates])

    def peer(query):
        series[:2] = query[0]
        block = (0, 2), (2, len(series))
        dtw_ndim.distance_matrix_fast(
            series, window=views[0].alignment.window + 1, block=block, compact=True, parallel=False
        )

    ours, theirs = milliseconds(search, queries[:TIMED]), milliseconds(peer, queries[:TIMED])
    print(f"{templates.shape}: gestured {ours:.2f} ms, dtaidistance {theirs:.1f} ms, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
