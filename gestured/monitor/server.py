"""The monitor's web server. A client of the daemon like any other, which asks for pictures only when a page does."""

import base64
import json
import secrets
import tempfile
import threading
import webbrowser
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from typing import Any

from gestured.client import ClientError, Control, Subscriber
from gestured.daemon.viewing import lines
from gestured.sensors.frames import Intrinsics
from gestured.sensors.track import read_track

_FILES = {
    "/": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_PASSED_ON = {"status", "list", "view", "cancel", "remove", "rename", "set", "reject"}
_MAX_REQUEST_BYTES = 1 << 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class Monitor(ThreadingHTTPServer):
    """Every call needs the token. It is in the URL's fragment, which a browser gives to no server and no other site."""

    def __init__(self, control: Control, events: str, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self._control, self._subscriber = control, Subscriber(events)
        self._log: deque[dict[str, Any]] = deque(maxlen=50)
        self._take: dict[str, Any] | None = None
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.server_port}/#{self.token}"

    def serve(self, open_browser: bool) -> None:
        """Until Ctrl-C."""
        threading.Thread(target=self.serve_forever, daemon=True).start()
        with tempfile.TemporaryDirectory() as private, self._subscriber, suppress(KeyboardInterrupt):
            if open_browser:  # through a file, because every user can read a command line
                (page := Path(private) / "monitor.html").write_text(
                    f'<meta http-equiv="refresh" content="0;url={self.url}">'
                )
                threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
            for event in self._subscriber:
                if event.phase != "hold":
                    self._log.appendleft(vars(event))

    def answer(self, op: str, /, **fields: Any) -> dict[str, Any]:
        if op == "capture":
            self._take = take = self._control.request(op)
            camera = Intrinsics.typical(640, 480)
            frames = read_track(base64.b64decode(take["track"])).frames()
            figure = [{"t": f.t, "lines": lines(f.primary, camera) if f.primary else []} for f in frames]
            return {"kind": take["kind"], "frames": figure}
        if op == "keep" and self._take:
            return self._control.enroll(fields.get("name", ""), track=self._take["track"], kind=self._take["kind"])
        if op not in _PASSED_ON:
            raise ClientError("bad_request", f"the monitor cannot {op} now")
        return self._control.request(op, **fields) | ({"log": list(self._log)} if op == "status" else {})


class _Handler(BaseHTTPRequestHandler):
    server: Monitor
    timeout = 10

    def do_GET(self) -> None:
        if self.path not in _FILES:
            return self.send_error(404)
        name, kind = _FILES[self.path]
        return self._send(files("gestured.monitor").joinpath(name).read_bytes(), kind)

    def do_POST(self) -> None:
        if not secrets.compare_digest(
            self.headers.get("Authorization", "").encode(), f"Bearer {self.server.token}".encode()
        ):
            return self.send_error(403)
        try:
            if not 0 <= (length := int(self.headers.get("Content-Length", ""))) <= _MAX_REQUEST_BYTES:
                return self.send_error(413)
            fields = json.loads(self.rfile.read(length))
            reply = {"ok": True} | self.server.answer(fields.pop("op"), **fields)
        except ClientError as error:
            reply = {"ok": False, "error": {"code": error.code, "message": str(error)}}
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            return self.send_error(400)
        return self._send(json.dumps(reply).encode(), "application/json")

    def _send(self, content: bytes, kind: str) -> None:
        with suppress(ConnectionError):  # the page was closed
            self.send_response(200)
            for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """A page asks a dozen times a second."""
