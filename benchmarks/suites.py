"""Every accuracy suite, through `gestured evaluate`'s code: `python -m benchmarks.suites [WORD…]` picks by name."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.setting import DATA
from gestured.evaluation import evaluate
from gestured.pipelines.options import AlstfOptions, HandsOptions, Options, SignsOptions, SkeletonOptions

SKELETON, SIGNS = Options(pipelines=("skeleton",)), Options(pipelines=("signs",))
SKELETON_PAPER = Options(pipelines=("skeleton",), skeleton=SkeletonOptions("raw", "cityblock", window=10, neighbors=1))
SIGNS_PAPER = Options(pipelines=("signs",), signs=SignsOptions("trajectory"))
HAND_RANKS = "smarthome-5way smarthome-same-person egogest-paths"
RUNS = {
    "skeleton, paper": (SKELETON_PAPER, "msr-10fold msr-cross-subject"),
    "skeleton": (SKELETON, "msr-10fold msr-cross-subject msr-one-shot msrc12-spot msrc12-open utkinect-spot cgd-spot"),
    "signs, paper": (SIGNS_PAPER, "isl-signs wlasl-signs"),
    "signs": (SIGNS, "isl-signs wlasl-signs"),
    **{
        f"hands, {step}": (Options(pipelines=("hands",), hands=HandsOptions(*[n < at for n in range(5)])), HAND_RANKS)
        for at, step in enumerate(("paper", "+order", "+path", "+both hands", "+either hand"))
    },
    "hands": (Options(pipelines=("hands",)), f"{HAND_RANKS} sfinge-spot-1shot sfinge-spot-5shot"),
    "alstf, paper": (Options(pipelines=("alstf",), alstf=AlstfOptions(False, False)), "cgd-cut isogd-few-shot"),
    "alstf": (Options(pipelines=("alstf",)), "cgd-cut cgd-spot isogd-few-shot"),
    "voting": (Options(pipelines=("voting",)), "cgd-cut cgd-spot isogd-few-shot"),
    "all": (Options(), " ".join(sorted(path.stem for path in DATA.glob("*.csv"))) + " cgd-spot-colour cgd-spot-three"),
}
SHOWN = ("top1", "top20", "f1", "recall", "false_events", "false_per_hour", "median_delay_s", "levenshtein")


def cgd_variants(folder):
    """cgd-spot as a webcam sees it, and with three gestures enrolled while the others are to be ignored."""
    header, *rows = (DATA / "cgd-spot.csv").read_text().splitlines()
    for name, files in (("cgd", DATA.glob("cgd/*.avi")), ("colour/cgd", DATA.glob("cgd/??.avi"))):
        (folder / name).mkdir(parents=True)
        for file in files:
            (folder / name / file.name).symlink_to(file)
    (folder / "colour/cgd-spot-colour.csv").write_text("\n".join([header, *rows]))
    cells, three = [row.split(",") for row in rows], [header]
    labels = [row[3] for row in cells if row[1] == "enroll"]
    for episode, known in enumerate((labels[:3], labels[3:6], labels[6:9])):
        for _, role, file, label, *span in (row for row in cells if row[3] in known or row[1] == "spot"):
            three.append(",".join([str(episode), role, file, label if label in known else "", *span]))
    (folder / "cgd-spot-three.csv").write_text("\n".join(three))
    return {path.stem: path for path in folder.rglob("*.csv")}


def main(words, variants):
    for title, (options, suites) in RUNS.items():
        for suite in suites.split():
            if all(word in f"{title}: {suite}" for word in words):
                started = time.perf_counter()
                figures = evaluate(variants.get(suite, DATA / f"{suite}.csv"), options).figures()
                measured = figures["rank"] or figures["spot"]
                values = "  ".join(f"{key} {measured[key]:.3g}" for key in SHOWN if measured.get(key) is not None)
                seconds = time.perf_counter() - started
                print(f"{title}: {suite}  {values}  refused {len(figures['refused'])}  ({seconds:.0f} s)", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], cgd_variants(Path(scratch)))
