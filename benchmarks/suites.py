"""Every accuracy suite, through `gestured evaluate`'s code: `python -m benchmarks.suites [WORD…]` picks by name."""

import sys
import time

import cv2
import numpy as np

from benchmarks.setting import DATA, private_home
from gestured.evaluation.run import evaluate
from gestured.pipelines.hands.options import HandsOptions
from gestured.pipelines.options import Options
from gestured.pipelines.rgbd.options import AlstfOptions
from gestured.pipelines.signs.options import SignsOptions
from gestured.pipelines.skeleton.options import SkeletonOptions
from gestured.sensors.simulation.performer import Performer
from gestured.sensors.source import open_recording
from tests.harness import filmed, saved, write_video

SKELETON, SIGNS = Options(pipelines=("skeleton",)), Options(pipelines=("signs",))
SKELETON_PAPER = Options(pipelines=("skeleton",), skeleton=SkeletonOptions("raw", "cityblock", window=10, neighbors=1))
SIGNS_PAPER = Options(pipelines=("signs",), signs=SignsOptions("trajectory"))
HAND_RANKS = "smarthome-5way smarthome-same-person egogest-paths"
RUNS = {
    "skeleton, paper": (SKELETON_PAPER, "msr-10fold msr-cross-subject"),
    "skeleton": (SKELETON, "msr-10fold msr-cross-subject msr-one-shot fire-kard-others"),
    "signs, paper": (SIGNS_PAPER, "isl-signs wlasl-signs"),
    "signs": (SIGNS, "isl-signs wlasl-signs fire-kard-others fire-smarthome-same fire-drone-hand"),
    **{
        f"hands, {step}": (Options(pipelines=("hands",), hands=HandsOptions(*[n < at for n in range(5)])), HAND_RANKS)
        for at, step in enumerate(("paper", "+order", "+path", "+both hands", "+either hand"))
    },
    "hands": (Options(pipelines=("hands",)), f"{HAND_RANKS} fire-smarthome-same fire-drone-hand"),
    "alstf, paper": (Options(pipelines=("alstf",), alstf=AlstfOptions(False, False)), "cgd-cut isogd-few-shot"),
    "alstf": (Options(pipelines=("alstf",)), "cgd-cut cgd-spot isogd-few-shot"),
    "voting": (Options(pipelines=("voting",)), "cgd-cut cgd-spot isogd-few-shot"),
    "all": (Options(), " ".join(sorted(path.stem for path in DATA.glob("*.csv"))) + " cgd-spot-colour cgd-spot-three"),
    "all, filmed anew": (Options(), "signers signers-five"),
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


def signer_variants(folder):
    """Twenty signs that share their way up and down, streamed at another size, tilt, speed and frame rate.

    They are the takes that were enrolled, so this shows what is taken for what, and not how well a repeat is found.
    """
    files, random, spots = sorted(DATA.glob("intel/*.mkv")), np.random.default_rng(0), []
    for number, (scale, fps, step) in enumerate(((0.7, 24, 1), (1, 36, 1), (0.85, 15, 2), (1.2, 30, 1))):
        pictures, size = [], (int(640 * scale), int(480 * scale))
        for file in random.permutation(files):
            take, start = [frame.color for frame in open_recording(file).frames()][::step], len(pictures) / fps + 1
            view = cv2.getRotationMatrix2D((320, 300), random.uniform(-4, 4), 1) * scale
            take = [cv2.warpAffine(picture, view, size, borderMode=cv2.BORDER_REPLICATE) for picture in take]
            pictures += take[:1] * fps + take + take[-1:] * (fps // 2)
            spots.append((f"{number}.mkv", file.stem, start, start + len(take) / fps))
        write_video(folder / f"{number}.mkv", pictures, fps)
    for name, episodes in (("signers", 1), ("signers-five", 4)):
        rows = ["episode,role,file,label,start,end"]
        for episode in range(episodes):
            known = {file.stem: file for file in files[episode::episodes]}
            rows += [f"{episode},enroll,{file},{label},," for label, file in known.items()]
            rows += [",".join(map(str, (episode, "spot", *spot))) for spot in spots if spot[1] in known]
        (folder / f"{name}.csv").write_text("\n".join(rows))


def simulated_depth(folder):
    """No recording with depth has several people, so these are simulated. Half of their motions are to be ignored."""
    random, rows = np.random.default_rng(0), ["episode,role,file,label,start,end"]
    for episode in range(4):
        motions = range(100 + 6 * episode, 106 + 6 * episode)
        for motion in motions[:3]:
            take = filmed(Performer(episode).rest(1).improvise(motion).rest(1))
            rows.append(f"{episode},enroll,{saved(take, folder / f'take-{motion}.npz')},{motion},,")
        for seed in range(100 + 3 * episode, 103 + 3 * episode):
            performer = Performer(seed).vary().rest(2)
            for motion in random.permutation(motions).tolist():
                performer.fidget(1).improvise(motion, random.uniform(0.75, 1.35)).rest(0.5)
            file = saved(filmed(performer, seed=seed), folder / f"stream-{seed}.npz")
            cues = (cue for cue in performer.cues if int(cue.gesture) in motions[:3])
            rows += [f"{episode},spot,{file},{cue.gesture},{cue.start},{cue.end}" for cue in cues]
    (folder / "simulated-depth.csv").write_text("\n".join(rows))


def suite_file(name, folder):
    """The variants are made when first needed."""
    if (DATA / f"{name}.csv").exists():
        return DATA / f"{name}.csv"
    if not any(folder.rglob(f"{name}.csv")):
        {"cgd": cgd_variants, "signers": signer_variants, "simulated": simulated_depth}[name.partition("-")[0]](folder)
    return next(folder.rglob(f"{name}.csv"))


def main(words, folder):
    for title, (options, suites) in RUNS.items():
        for suite in suites.split():
            if all(word in f"{title}: {suite}" for word in words):
                file, started = suite_file(suite, folder), time.perf_counter()
                figures = evaluate(file, options).figures()
                measured = figures["rank"] or figures["spot"]
                values = "  ".join(f"{key} {measured[key]:.3g}" for key in SHOWN if measured.get(key) is not None)
                seconds = time.perf_counter() - started
                print(f"{title}: {suite}  {values}  refused {len(figures['refused'])}  ({seconds:.0f} s)", flush=True)


if __name__ == "__main__":
    with private_home() as scratch:
        main(sys.argv[1:], scratch)
