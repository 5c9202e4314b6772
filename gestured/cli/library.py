"""The commands that read and change the library."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from gestured.cli.output import result, show_text, table, warn
from gestured.cli.target import daemon, request, settings
from gestured.models.library.settings import listed
from gestured.sensors.errors import GesturedError
from gestured.sensors.files import write_whole

_MAX_IMPORT_BYTES = 3 << 29  # a full library, in base64


def show(args: Namespace) -> None:
    reply = request(args, "list")
    result(args, reply, _table(reply["gestures"]) if reply["gestures"] else "No gestures yet: `gestured enroll NAME`")
    warn(reply["problems"])


def remove(args: Namespace) -> None:
    result(args, request(args, "remove", name=args.name), f"Removed '{args.name}'.")


def rename(args: Namespace) -> None:
    result(args, request(args, "rename", name=args.name, to=args.to), f"Renamed '{args.name}' to '{args.to}'.")


def change(args: Namespace) -> None:
    if not settings(args):
        args.usage_error("give a setting to change")
    reply = request(args, "set", name=args.name, **settings(args))
    result(args, reply, _table([reply["gesture"]]))


def cancel(args: Namespace) -> None:
    reply = daemon(args).request("cancel")
    result(args, reply, "Cancelled." if reply["cancelled"] else "No enrolment was under way.")


def reject(args: Namespace) -> None:
    reply = daemon(args).request("reject", name=args.name)
    result(args, reply, f"That movement is no longer '{reply['gesture']['name']}'.")


def mode(args: Namespace) -> None:
    reply = daemon(args).request("mode", gestures=args.names or None)
    result(
        args, reply, f"On: {', '.join(args.names)}, and priority gestures." if args.names else "All gestures are on."
    )


def export(args: Namespace) -> None:
    if args.file and _is_database(args.file):
        raise GesturedError(f"{args.file} is a database, and an export would overwrite it")
    reply = request(args, "export")
    warn(reply["problems"])
    if reply["problems"] and args.file and args.file.is_file():
        raise GesturedError(f"{args.file} may have what is now damaged, so it stays: export under another name")
    document = reply["library"]
    if args.file is None or str(args.file) == "-":
        show_text(json.dumps(document))
        return
    write_whole(args.file, json.dumps(document).encode(), mode=0o600)
    names = [gesture["name"] for gesture in document["gestures"]]
    result(
        args,
        {"ok": True, "exported": names, "problems": reply["problems"]},
        f"Exported {len(names)} gestures to {args.file}.",
    )


def import_(args: Namespace) -> None:
    if args.file.stat().st_size > _MAX_IMPORT_BYTES:
        raise GesturedError(f"{args.file} is larger than the limit of {_MAX_IMPORT_BYTES >> 20} MiB")
    try:
        document = json.loads(args.file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise GesturedError(f"{args.file} is no file from `gestured export`: it is not JSON ({error})") from None
    reply = request(args, "import", library=document, conflict=args.conflict or "refuse")
    result(args, reply, f"Imported {len(reply['imported'])} gestures.")


def repair(args: Namespace) -> None:
    reply = request(args, "repair")
    result(args, reply, f"Repaired {listed(reply['repaired'])}." if reply["repaired"] else "Nothing needed repair.")


def starter(args: Namespace) -> None:
    from gestured.models.library.exports import exported
    from gestured.models.library.starter import starter_poses

    is_new = args.library and not args.library.exists()
    taken = set() if is_new else {gesture["name"] for gesture in request(args, "list")["gestures"]}
    poses = starter_poses()
    added = request(args, "import", library=exported(pose for pose in poses if pose.name not in taken))["imported"]
    kept = [pose.name for pose in poses if pose.name in taken]
    lines = [f"{title}: {', '.join(names)}." for title, names in (("Added", added), ("Already there", kept)) if names]
    result(args, {"ok": True, "imported": added, "kept": kept}, "\n".join(lines))


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def _table(gestures: list[dict[str, Any]]) -> str:
    columns = ("name", "kind", "examples", "enabled", "either_hand", "sensitivity", "priority", "anyone", "resume")
    cells = [[gesture[column] for column in columns] for gesture in gestures]
    return table(columns, [[("no", "yes")[cell] if isinstance(cell, bool) else cell for cell in row] for row in cells])
