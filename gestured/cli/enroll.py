"""`gestured enroll`: teaching, and telling the person what to do."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from gestured.cli.live import performed
from gestured.cli.output import result
from gestured.cli.target import encoded, library_file, patient, settings
from gestured.models.library.settings import EnrollmentError, checked_name


def enroll(args: Namespace) -> None:
    if args.recording and (args.recording.is_dir() or args.recording.suffix.lower() in (".csv", ".tsv", ".txt")):
        from gestured.cli.dictionary import enroll_many

        if args.depth or args.start is not None or args.end is not None:
            args.usage_error("--depth, --start and --end go with a single recording")
        return enroll_many(args)
    if args.name is None:
        args.usage_error("NAME is needed, unless --from names a folder or a suite")
    checked_name(args.name)
    if args.recording is None:
        if args.library or args.depth or args.start is not None or args.end is not None:
            args.usage_error("--library, --depth, --start and --end need --from FILE: live enrolment is the daemon's")
        reply = performed(args, "enroll", name=args.name, **settings(args))
    else:
        reply = _from_recording(args, library_file(args))
    gesture = reply["gesture"]
    examples = f" (example {gesture['examples']})" if gesture["examples"] > 1 else ""
    lines = [
        f"Enrolled '{args.name}' as a {gesture['kind']}{examples}.",
        *(f"Warning: {w}." for w in reply["warnings"]),
    ]
    return result(args, reply, "\n".join(lines))


def _from_recording(args: Namespace, library: Path | None) -> dict[str, Any]:
    from gestured.clip import Clip

    clip = Clip(args.recording, args.start, args.end, args.depth)
    if library:
        from gestured.cli.offline import recognizer_for

        enrollment = recognizer_for(args, library).enroll(args.name, clip, **settings(args))
        return {"ok": True, "gesture": enrollment.gesture.summary(), "warnings": enrollment.warnings}
    control = patient(args)
    if clip.track.is_empty:
        raise EnrollmentError.nobody_seen()
    return control.enroll(args.name, track=encoded(clip.track), **settings(args))
