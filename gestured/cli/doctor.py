"""`gestured doctor`."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from gestured.cli.output import result, table
from gestured.daemon.config import Config, load_config
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.models.tracking.heads import face_finder
from gestured.models.tracking.tracker import finders
from gestured.pipelines.coverage import option_problems
from gestured.sensors.diagnostics import cameras, measured
from gestured.sensors.errors import GesturedError
from gestured.sensors.findings import Finding
from gestured.sensors.settings import Source


def doctor(args: Namespace) -> None:
    """Measures the sources that are named or configured, or else every camera that it finds."""
    config, findings = load_config(args.config), list(cameras())
    checks: dict[str, Callable[[], str]] = {
        "models": _load_models,
        "library": lambda: _check_library(config),
    }
    for subject, check in checks.items():
        try:
            findings.append(Finding(subject, "ok", check()))
        except GesturedError as error:
            findings.append(Finding(subject, "problem", str(error)))
    sources = [Source(name).located(Path()) for name in args.source or ()]
    if not sources and config.sensors != Config().sensors:
        sources = list(config.sensors)
    sources = sources or [Source(found.source, found.subject) for found in findings if found.source]
    findings += map(measured, sources)
    if not sources:
        findings.append(Finding("cameras", "problem", "there is none: plug one in, or try `gestured demo`"))
    rows = [(f.subject, f.state, f.detail + (f": --source '{f.source}'" if f.source else "")) for f in findings]
    result(args, {"findings": list(map(asdict, findings))}, table(("what", "state", ""), rows))
    if problems := [finding.subject for finding in findings if finding.state == "problem"]:
        raise GesturedError(f"something is wrong with: {', '.join(dict.fromkeys(problems))}")


def _check_library(config: Config) -> str:
    library = StoredLibrary(config.library_path)
    settings = {gesture.name: gesture.settings for gesture in library.intact()}
    if problems := [*library.problems(), *option_problems(config, settings)]:
        raise GesturedError(problems[0] + (". `gestured list` has the others" if problems[1:] else ""))
    return f"{len(library.gestures)} gestures in {config.library_path}"


def _load_models() -> str:
    finders(), face_finder()
    return "they load"
