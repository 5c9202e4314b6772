"""How commands print. Results go to standard output, and everything else to standard error."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gestured.sensors.files import WriteError


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def result(args: Namespace, data: object, text: str) -> None:
    show_text(json.dumps(data) if args.json else text)


def show_text(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        raise error if isinstance(error, BrokenPipeError) else WriteError("standard output", error) from None


def warn(problems: Iterable[str]) -> None:
    for problem in problems:
        say(f"Problem: {problem}")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)


def describe_event(event: Mapping[str, Any]) -> str:
    detail = event["reason"] or f"confidence {event['confidence']:.2f}" + (
        f", {event['side']}" if event["side"] else ""
    )
    return f"{event['gesture']:<16} {event['phase']:<8} {detail}"


def describe_explanation(explain: Mapping[str, Mapping[str, Any]] | None) -> list[str]:
    return [
        f"{pipeline:<9} score {'-' if v['score'] is None else format(v['score'], '.2f')} of {v['threshold']:.2f}"
        + (f", then '{v['runner_up']}' with {v['runner_up_score']:.2f}" if v["runner_up"] else "")
        for pipeline, v in (explain or {}).items()
    ]
