"""Finding the files that users name."""

import os
from pathlib import Path

from gestured.sensors.errors import GesturedError


def located_path(name: str, folder: Path) -> Path:
    return folder.absolute() / os.path.expanduser(name)  # noqa: PTH111, as Path's raises for an unknown user


def exists(path: Path, error_type: type[GesturedError] = GesturedError) -> bool:
    """`Path.exists` answers False for any error, so a library in a forbidden folder would pass for an empty one."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError, ValueError:
        return False
    except OSError as error:
        raise error_type(f"cannot reach {path}: {error.strerror}") from None
    return True
