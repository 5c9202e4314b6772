"""Writing a file so that it is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gestured.sensors.errors import GesturedError


class WriteError(GesturedError):
    def __init__(self, path: Path | str, cause: object) -> None:
        super().__init__(f"cannot write {path}: {getattr(cause, 'strerror', None) or cause}")


@contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """It takes the name only once it is on disk. On any failure, whatever had the name stays."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()  # a link stays a link
        partial = target.with_name(f".gestured-{secrets.token_hex(4)}.part")
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        raise WriteError(path, error) from None


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    with whole_file(path, mode) as file:
        file.write(content)
