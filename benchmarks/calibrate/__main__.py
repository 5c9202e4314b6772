"""`python -m benchmarks.calibrate` plays the suites, fits calibration.json to what the matcher judged, and rewrites it.

What is judged depends a little on the calibration, so run it twice after a large change. With `--hold-out` it rewrites
nothing: for each data set it fits on all the others, and plays that one's suites with the result. It needs PyTorch.
"""

import argparse

import msgspec

from benchmarks.calibrate.design import LOG_ODDS, SUITES, TERMS, weighted
from benchmarks.calibrate.fitting import Fit
from benchmarks.calibrate.traces import traced
from benchmarks.setting import private_home
from gestured.pipelines.matching.calibration import CALIBRATION, calibrations

SHOWN = ("f1", "false_events", "false_per_hour", "median_delay_s")


def played(suite, folder):
    result = traced(suite, folder)
    figures = {key: result.figures[key] for key in SHOWN} | {"proposal_recall": result.proposal_recall}
    print(suite, *(f"{key} {value:.3g}" for key, value in figures.items() if value is not None), sep="  ", flush=True)
    return result


def fitted(traces, left_out=None):
    return Fit(weighted(traces, left_out), TERMS).run().calibrations(LOG_ODDS)


def main(hold_out, folder):
    traces = {suite: played(suite, folder) for suites in SUITES.values() for suite in suites}
    if not hold_out:
        CALIBRATION.write_bytes(msgspec.json.format(msgspec.json.encode(fitted(traces)), indent=1) + b"\n")
        return
    for name, suites in SUITES.items():
        held_out = fitted(traces, name)
        if missing := calibrations().keys() - held_out.keys():
            print(f"without {name}: nothing is left to fit {', '.join(missing)} on")
            continue
        print(f"without {name}:")
        calibrations().update(held_out)
        for suite in suites:
            played(suite, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hold-out", action="store_true")
    with private_home() as scratch:
        main(parser.parse_args().hold_out, scratch)
