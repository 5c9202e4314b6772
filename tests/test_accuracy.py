"""Floors on real recordings. The simulated performer shares its body with the recogniser, so it cannot show a loss.

Each floor is a little below what the first episodes of that suite give. `python -m benchmarks.suites` runs them whole.
"""

import csv

import pytest

from gestured.evaluation.run import evaluate
from gestured.pipelines.options import Options


def first_episodes(data, suite, count, folder):
    with (data / f"{suite}.csv").open() as file:
        rows = list(csv.DictReader(file))
    episodes = list(dict.fromkeys(row["episode"] for row in rows))[:count]
    with (folder / "part.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"file": data / row["file"]} for row in rows if row["episode"] in episodes)
    return folder / "part.csv"


@pytest.mark.parametrize(
    ("suite", "episodes", "figure", "floor", "max_false_events"),
    [
        ("fire-kard-same", 5, "f1", 0.93, 5),  # motions of the body, among daily actions
        ("fire-kinder-others", 1, "f1", 0.64, 10),  # poses and motions, by other people
        ("utkinect-spot", 16, "f1", 0.7, 20),  # continuous streams
        ("sfinge-spot-1shot", 1, "f1", 0.64, 50),  # poses and motions of a hand
        ("fire-smarthome-same", 1, "f1", 0.6, 12),  # video, through the tracker
        ("msr-one-shot", 2, "top1", 0.69, None),
        ("isl-signs", 1, "top1", 0.87, None),
    ],
)
def test_accuracy_on_real_recordings(data, tmp_path, suite, episodes, figure, floor, max_false_events):
    figures = evaluate(first_episodes(data, suite, episodes, tmp_path), Options()).figures()
    assert (figures["spot"] or figures["rank"])[figure] >= floor
    assert max_false_events is None or figures["spot"]["false_events"] <= max_false_events
