"""The commands that read and change the library."""

import json
import os
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from gestured.cli.output import result, table
from gestured.cli.target import daemon, request, settings
from gestured.sensors.errors import GesturedError

_MAX_IMPORT_BYTES = 3 << 29  # a full library, in base64


def show(args: Namespace) -> None:
    reply = request(args, "list")
    result(args, reply, _table(reply["gestures"]) if reply["gestures"] else "No gestures yet: `gestured enroll NAME`")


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
    document = request(args, "export")["library"]
    if args.file is None or str(args.file) == "-":
        print(json.dumps(document))
        return
    _write_whole(args.file, json.dumps(document))
    names = [gesture["name"] for gesture in document["gestures"]]
    result(args, {"ok": True, "exported": names}, f"Exported {len(names)} gestures to {args.file}.")


def import_(args: Namespace) -> None:
    if args.file.stat().st_size > _MAX_IMPORT_BYTES:
        raise GesturedError(f"{args.file} is larger than the limit of {_MAX_IMPORT_BYTES >> 20} MiB")
    try:
        document = json.loads(args.file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise GesturedError(f"{args.file} is no file from `gestured export`: it is not JSON ({error})") from None
    reply = request(args, "import", library=document, conflict=args.conflict or "refuse")
    result(args, reply, f"Imported {len(reply['imported'])} gestures.")


def starter(args: Namespace) -> None:
    from gestured.models.exchange import exported
    from gestured.models.starter import starter_poses

    is_new = args.library and not args.library.exists()
    taken = set() if is_new else {gesture["name"] for gesture in request(args, "list")["gestures"]}
    poses = starter_poses()
    added = request(args, "import", library=exported(pose for pose in poses if pose.name not in taken))["imported"]
    kept = [pose.name for pose in poses if pose.name in taken]
    lines = [f"{title}: {', '.join(names)}." for title, names in (("Added", added), ("Already there", kept)) if names]
    result(args, {"ok": True, "imported": added, "kept": kept}, "\n".join(lines))


def _write_whole(path: Path, text: str) -> None:
    """Readable by its owner alone, and never half of an export in place of a whole one."""
    if path.is_file():
        with path.open("rb") as old:
            if old.read(15) == b"SQLite format 3":
                raise GesturedError(f"{path} is a database, and an export would overwrite it")
    elif path.exists():
        path.write_text(text)  # a pipe or a device
        return
    elif not path.parent.is_dir():
        raise GesturedError(f"the folder {path.parent} does not exist")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, (Path(folder) / "export").open("w") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
        Path(file.name).replace(path)


def _table(gestures: list[dict[str, Any]]) -> str:
    columns = ("name", "kind", "examples", "enabled", "either_hand", "sensitivity", "priority", "anyone")
    cells = [[gesture[column] for column in columns] for gesture in gestures]
    return table(columns, [[("no", "yes")[cell] if isinstance(cell, bool) else cell for cell in row] for row in cells])
