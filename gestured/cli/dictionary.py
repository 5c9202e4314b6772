"""`gestured enroll --from` a folder or a suite: many gestures in one command."""

import re
from argparse import Namespace
from pathlib import Path

from gestured.cli.offline import recognizer_with_gestures
from gestured.cli.output import result, say
from gestured.cli.target import library_file, request, settings
from gestured.clip import Clip
from gestured.evaluation.suite import read_suite
from gestured.models.library.exports import exported
from gestured.models.library.sqlite_file import StoredLibrary
from gestured.progress import tqdm
from gestured.sensors.errors import GesturedError

_RECORDING = re.compile(r"\.(npz|oni|3gp|avi|m4v|mkv|mov|mp4|mpeg|mpg|mts|ogv|webm|wmv)", re.IGNORECASE)
_Entry = tuple[str, Path, float | None, float | None]


def enroll_many(args: Namespace) -> None:
    """Stored in one step at the end. Examples that the library already has are not added again."""
    entries = _in_folder(args.recording, args.name) if args.recording.is_dir() else _in_suite(args.recording, args.name)
    if not entries:
        raise GesturedError(f"{args.recording} holds nothing to enrol")
    path = library_file(args)
    recognizer = recognizer_with_gestures(args, path)
    before, taught, refused = dict(recognizer.library.gestures), set(), []
    for name, file, start, end in tqdm(entries, unit="clip", disable=None, leave=False):
        try:
            recognizer.enroll(name, Clip(file, start, end), **settings(args))
            taught.add(name)
        except GesturedError as error:
            refused.append({"name": name, "file": str(file), "reason": str(error)})
    for refusal in refused:
        say("Refused {file}: {reason}".format(**refusal))
    if not taught:
        raise GesturedError(f"no clip of {args.recording} could be enrolled")
    gestures = [gesture for name, gesture in recognizer.library.gestures.items() if name in taught]
    changed = [g.name for g in gestures if before.get(g.name, g).settings != g.settings]  # a merge keeps the old ones
    if path:
        (library := StoredLibrary(path)).merge(gestures, "merge")
        for name in changed:
            library.change(name, settings(args))
    else:
        request(args, "import", library=exported(gestures), conflict="merge")
        for name in changed:
            request(args, "set", name=name, **settings(args))
    count = len(entries) - len(refused)
    reply = {"ok": True, "gestures": len(gestures), "examples": count, "refused": refused}
    result(args, reply, f"Enrolled {len(gestures)} gestures from {count} clips; {len(refused)} refused.")


def _in_folder(folder: Path, name: str | None) -> list[_Entry]:
    """A clip is named after its subfolder, or else after itself."""
    entries: list[_Entry] = []
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        hidden = any(part.startswith(".") for part in parts)
        is_companion = file.stem.endswith((".depth", ".landmarks"))
        if _RECORDING.fullmatch(file.suffix) and not hidden and not is_companion:
            entries.append((name or (parts[0] if len(parts) > 1 else file.stem), file, None, None))
    return entries


def _in_suite(suite: Path, name: str | None) -> list[_Entry]:
    rows = [row for row in read_suite(suite) if row.role == "enroll" and name in (None, row.label)]
    return list(dict.fromkeys((row.label, row.file, row.start, row.end) for row in rows))
