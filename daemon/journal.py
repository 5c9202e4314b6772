"""Talking to systemd: its notification socket, and logs that suit the journal and never flood it."""

import logging
import os
import socket
import time
from contextlib import suppress

_BURST, _LINES_A_SECOND = 60, 0.2
_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4}


def notify(*assignments: str) -> None:
    """Does nothing outside a service, and never blocks."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock, suppress(OSError):
            path = "\0" + address[1:] if address.startswith("@") else address
            sock.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, path)


class Journal(logging.StreamHandler):  # type: ignore[type-arg]
    def __init__(self) -> None:
        super().__init__()
        self._allowance, self._t, self._left_out = float(_BURST), time.monotonic(), 0

    def emit(self, record: logging.LogRecord) -> None:
        now = time.monotonic()
        self._allowance, self._t = min(self._allowance + (now - self._t) * _LINES_A_SECOND, _BURST), now
        if self._allowance < 1:
            self._left_out += 1
            return
        self._allowance -= 1
        super().emit(record)
        self._left_out = 0

    def format(self, record: logging.LogRecord) -> str:
        prefix = f"<{_PRIORITIES.get(record.levelno, 3)}>" if "JOURNAL_STREAM" in os.environ else "gestured: "
        text = super().format(record) + (
            f" ({self._left_out} earlier messages were left out)" if self._left_out else ""
        )
        return "\n".join(prefix + line for line in text.splitlines())


def start_logging() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[Journal()])
