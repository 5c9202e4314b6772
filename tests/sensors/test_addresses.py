"""No part of a camera's password is shown, however its address is written."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured import Clip, GesturedError
from gestured.sensors.addresses import parsed
from gestured.sensors.settings import Source
from tests.processes import gestured

PIECES = "Qx", "Zv", "9876"
passwords = st.lists(st.sampled_from([*PIECES, *"#/?@:[]%\\ .=&"]), min_size=1, max_size=6).map("".join)
schemes = st.sampled_from(
    ["rtsp://", "HTTP://", "rtps://", "rtsp:/", "rtsp//", "rtsp:", "rtsp:\\\\", "://", "", " rtsp://", "webcam:rtsp://"]
)
forms = st.sampled_from(
    ["me:{}@10.0.0.7", "me:{}@cam:554/a.mp4", "10.0.0.7/live?pwd={}", "cam:554/user=me_password={}_channel=1"]
)


@settings(max_examples=2000)
@given(schemes, forms, passwords)
def test_neither_a_label_nor_an_error_has_a_piece_of_it(schemes, forms, passwords):
    address, shown = schemes + forms.format(passwords), []
    for use in (lambda: Source(address).located(Path("/nowhere")), lambda: Clip(address)):
        try:
            source = use()
            shown += [source.label, source.source if source.kind != "stream" else ""]
        except GesturedError as error:
            shown.append(str(error))
    assert not [piece for piece in PIECES if piece in " ".join(shown)]


@pytest.mark.parametrize(
    ("address", "url", "label"),
    [
        ("RTSP://me:a%2Fb@cam:554/live", "rtsp://me:a%2Fb@cam:554/live", "cam:554"),
        ("http://[::1]:81/v", None, "::1:81"),
        ("rtsp://me:a/b#c@cam/live", "rtsp://me:a%2Fb%23c@cam/live", "cam"),
        ("rtsp://me:12/34@10.0.0.7/live", "rtsp://me:12%2F34@10.0.0.7/live", "stream"),
        ("rtsp://me:a@b/c@10.0.0.7/live", "rtsp://me:a%40b%2Fc@10.0.0.7/live", "stream"),
        ("http://cam:81/v?user=me@example.org", None, "stream"),
        ("http://10.0.0.7:81/cam@example.org", None, "stream"),
    ],
)
def test_the_host_is_the_one_that_was_meant(address, url, label):
    assert (parsed(address).url, Source(address).label) == (url or address, label)


def test_a_raw_password_reaches_its_camera_and_nobody_else(start, tmp_path):
    password, offered = "Qx#Zv/9876", []

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            offered.append(self.headers["Authorization"])
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://me:{password}@127.0.0.1:{server.server_port}/video"
        daemon = start("--source", address, until="degraded")
        daemon.expect_problem(f"cannot read the stream 127.0.0.1:{server.server_port}: .*401")
        processes = daemon.process.pid, *daemon.children().values()
        texts = [daemon.log, json.dumps([daemon.heard, daemon.ask(op="status")])]
        texts += [Path(f"/proc/{id_}/cmdline").read_text() for id_ in processes[:1]]
        mistyped = address.replace("http", "htp")
        for arguments, status in (
            (("doctor", "--source", address), 1),
            (("record", tmp_path / "a.mkv", "--source", address), 1),
            (("run", "--source", mistyped), 1),
            (("doctor", "--source", mistyped), 1),
            (("recognize", address), 1),
            (("run", address), 2),
        ):
            done = gestured(*arguments, status=status)
            texts += done.stdout, done.stderr
        server.shutdown()
    assert f"Basic {base64.b64encode(f'me:{password}'.encode()).decode()}" in offered
    assert not [piece for piece in PIECES[:2] if piece in " ".join(texts)]
