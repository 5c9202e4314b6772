"""A folder of CURVE keys: the daemon's own, and the public ones of clients that may listen, or also control."""

import json
import os
import re
from pathlib import Path
from typing import Literal, get_args

import zmq

from gestured.sensors.errors import GesturedError

Right = Literal["listen", "control"]
RIGHTS: tuple[Right, ...] = get_args(Right)


class KeysError(GesturedError):
    code = "bad_keys"


class Keys:
    def __init__(self, folder: Path) -> None:
        self.folder, self._secret_file = folder, folder / "server.secret"

    def secret(self) -> bytes:
        try:
            secret = self._secret_file.read_bytes().strip()
            zmq.curve_public(secret)
        except (OSError, ValueError, zmq.ZMQError) as error:
            raise KeysError(f"it needs CURVE and a list of clients: run `gestured keys add NAME` ({error})") from None
        return secret

    def clients(self, right: Right) -> dict[str, bytes]:
        """Whoever may control may also listen."""
        files = (
            file for each in RIGHTS[RIGHTS.index(right) :] for file in sorted(self.folder.glob(f"{each}/*.public"))
        )
        return {file.stem: file.read_bytes().strip() for file in files}

    def add(self, name: str, right: Right, client_file: Path) -> None:
        """The client's secret goes into its file, and is kept nowhere else."""
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise KeysError(f"a client's name is up to 64 letters, digits, '.', '-' and '_', not {name!r}")
        if name in self.clients("listen"):
            raise KeysError(f"there already is a client named '{name}'")
        (self.folder / right).mkdir(parents=True, exist_ok=True)
        if not self._secret_file.exists():
            # The service's folder hands its group down, and the service reads through that.
            _create(self._secret_file, zmq.curve_keypair()[1], 0o640 if self.folder.stat().st_mode & 0o2000 else 0o600)
        public, secret = zmq.curve_keypair()
        keys = {"server": zmq.curve_public(self.secret()), "public": public, "secret": secret}
        _create(client_file, json.dumps({role: key.decode() for role, key in keys.items()}).encode(), 0o600)
        _create(self.folder / right / f"{name}.public", public, 0o644)

    def remove(self, name: str) -> None:
        if name not in self.clients("listen"):
            raise KeysError(f"there is no client named '{name}'")
        for right in RIGHTS:
            (self.folder / right / f"{name}.public").unlink(missing_ok=True)


def _create(path: Path, content: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content + b"\n")
