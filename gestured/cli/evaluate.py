"""`gestured evaluate`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from gestured.cli.output import result, table
from gestured.daemon.config import load_config
from gestured.evaluation.run import evaluate as run_suite
from gestured.evaluation.sensitivities import DEFAULT_SENSITIVITY, SENSITIVITIES

_SHOWN = 5
_FIGURES = {
    "rank": {
        "queries": ("clips ranked", "{}"),
        "top1": ("first", "{:.1%}"),
        "top10": ("in the top 10", "{:.1%}"),
        "top20": ("in the top 20", "{:.1%}"),
    },
    "spot": {
        "gestures": ("gestures to spot", "{}"),
        "recall": ("recall", "{:.3f}"),
        "precision": ("precision", "{:.3f}"),
        "f1": ("F1", "{:.3f}"),
        "false_events": ("false events", "{}"),
        "false_per_hour": ("false events an hour", "{:.1f}"),
        "median_delay_s": ("median delay", "{:.2f} s"),
        "levenshtein": ("Levenshtein", "{:.3f}"),
    },
}


def evaluate(args: Namespace) -> None:
    _check_picture(args, "--confusions", args.confusions)
    _check_picture(args, "--trade-off", args.trade_off)
    if args.confusions and args.trade_off and args.confusions.resolve() == args.trade_off.resolve():
        args.usage_error("--confusions and --trade-off need a file each")
    options = load_config(args.config).with_pipelines(args.pipelines)
    tally = run_suite(args.suite, options, SENSITIVITIES if args.trade_off else ())
    figures = {"suite": str(args.suite), "pipelines": options.pipelines, **tally.figures()}
    try:
        result(args, figures, _report(figures))
    finally:  # also if the output went to `head`
        if args.confusions:
            from gestured.cli.confusions import draw_confusions

            draw_confusions(tally.confusions, args.suite.name, args.confusions)
        if args.trade_off:
            from gestured.evaluation.trade_off_picture import draw_trade_off

            draw_trade_off(figures["trade_off"], args.suite.name, args.trade_off)


def _check_picture(args: Namespace, option: str, picture: Path | None) -> None:
    if picture and (picture.suffix.lower() not in (".png", ".svg", ".pdf") or not picture.parent.is_dir()):
        args.usage_error(f"{option} needs the name of a .png, .svg or .pdf file, in a folder that exists")


def _report(figures: dict[str, Any]) -> str:
    rows = [("takes enrolled", figures["enrolled"]), ("takes refused", len(figures["refused"]))]
    for role, layout in _FIGURES.items():
        for key, (title, form) in layout.items() if figures[role] else ():
            rows.append((title, _formatted(figures[role][key], form)))
    parts = [table(("pipelines", ", ".join(figures["pipelines"])), rows)]
    if figures["spot"] and any((misses := figures["spot"]["misses"]).values()):
        parts.append(table(("cause of a miss", "times"), [pair for pair in misses.items() if pair[1]]))
    if points := figures["trade_off"]:
        parts.append(table(("sensitivity", "missed", "false events", "an hour"), [*map(_point_cells, points)]))
    if mistakes := figures["confusions"][:_SHOWN]:
        cells = [(m["true"] or "(nothing)", m["reported"] or "(nothing)", m["count"]) for m in mistakes]
        parts.append(table(("most mistaken", "taken for", "times"), cells))
    if refused := figures["refused"][:_SHOWN]:
        parts.append(table(("refused line", "label", "why"), [list(refusal.values()) for refusal in refused]))
    return "\n\n".join(parts)


def _point_cells(point: dict[str, Any]) -> tuple[object, ...]:
    name = f"{point['sensitivity']:g}" + (" (default)" if point["sensitivity"] == DEFAULT_SENSITIVITY else "")
    missed, rate = _formatted(point["missed"], "{:.1%}"), _formatted(point["false_per_hour"], "{:.1f}")
    return name, missed, point["false_events"], rate


def _formatted(figure: float | None, form: str) -> str:
    return "-" if figure is None else form.format(figure)
