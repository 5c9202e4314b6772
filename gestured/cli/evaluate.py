"""`gestured evaluate`."""

from argparse import Namespace
from typing import Any

from gestured.cli.output import result, table
from gestured.daemon.config import load_config
from gestured.evaluation.run import evaluate as run_suite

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
    picture = args.confusions
    if picture and (picture.suffix.lower() not in (".png", ".svg", ".pdf") or not picture.parent.is_dir()):
        args.usage_error("--confusions needs the name of a .png, .svg or .pdf file, in a folder that exists")
    options = load_config(args.config).with_pipelines(args.pipelines)
    tally = run_suite(args.suite, options)
    figures = {"suite": str(args.suite), "pipelines": options.pipelines, **tally.figures()}
    try:
        result(args, figures, _report(figures))
    finally:  # also if the output went to `head`
        if picture:
            from gestured.cli.confusions import draw_confusions

            draw_confusions(tally.confusions, args.suite.name, picture)


def _report(figures: dict[str, Any]) -> str:
    rows = [("takes enrolled", figures["enrolled"]), ("takes refused", len(figures["refused"]))]
    for role, layout in _FIGURES.items():
        for key, (title, form) in layout.items() if figures[role] else ():
            rows.append((title, "-" if figures[role][key] is None else form.format(figures[role][key])))
    parts = [table(("pipelines", ", ".join(figures["pipelines"])), rows)]
    if mistakes := figures["confusions"][:_SHOWN]:
        cells = [(m["true"] or "(nothing)", m["reported"] or "(nothing)", m["count"]) for m in mistakes]
        parts.append(table(("most mistaken", "taken for", "times"), cells))
    if refused := figures["refused"][:_SHOWN]:
        parts.append(table(("refused line", "label", "why"), [list(refusal.values()) for refusal in refused]))
    return "\n\n".join(parts)
