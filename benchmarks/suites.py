"""Every accuracy suite, through `gestured evaluate`'s code: `python -m benchmarks.suites [WORD…]` picks by name."""

import sys
import time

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
    "all": (Options(), " ".join(sorted(path.stem for path in DATA.glob("*.csv")))),
}
SHOWN = ("top1", "top20", "f1", "recall", "false_events", "false_per_hour", "median_delay_s", "levenshtein")


def main(words):
    for title, (options, suites) in RUNS.items():
        for suite in suites.split():
            if all(word in f"{title}: {suite}" for word in words):
                started = time.perf_counter()
                figures = evaluate(DATA / f"{suite}.csv", options).figures()
                measured = figures["rank"] or figures["spot"]
                values = "  ".join(f"{key} {measured[key]:.3g}" for key in SHOWN if measured.get(key) is not None)
                seconds = time.perf_counter() - started
                print(f"{title}: {suite}  {values}  refused {len(figures['refused'])}  ({seconds:.0f} s)", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
