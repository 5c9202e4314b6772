"""Libraries that do not suit this Python, and calls that a later one will refuse."""

import os
import socket
import subprocess
import sys
import warnings

import numpy as np
import pytest

from gestured import SourceError
from gestured.sensors.process.isolation import isolated
from tests.harness import saved, shown, write_video
from tests.processes import gestured


@pytest.fixture
def broken(tmp_path, monkeypatch):
    """Puts a library before the real one, for child processes."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return lambda library, code: (tmp_path / f"{library}.py").write_text(code)


@pytest.mark.parametrize(
    ("library", "code", "cause"),
    [
        ("numba", "import llvm_absent", "cannot import numba (ModuleNotFoundError: No module named 'llvm_absent')"),
        ("av", "raise OSError('libz.so is missing')", "cannot import av (OSError: libz.so is missing)"),
    ],
    ids=["worker", "sensor"],
)
def test_the_daemon_ends_and_names_what_a_child_cannot_import(tmp_path, home, broken, library, code, cause):
    video = write_video(tmp_path / "a.mkv", np.zeros((3, 64, 64, 3), np.uint8))
    source = video if library == "av" else saved(shown("wave"), tmp_path / "a.npz")
    broken(library, code)
    done = gestured("run", "--source", source, "--events", f"ipc://{home}/events", status=1)
    assert done.stderr.splitlines()[-1] == f"gestured: {cause}"


def test_a_camera_whose_library_cannot_be_imported_says_so_in_the_heartbeat(start, broken):
    broken("av", "raise TypeError('abstract class')")
    with socket.create_server(("127.0.0.1", 0)) as camera:
        daemon = start("--source", f"http://127.0.0.1:{camera.getsockname()[1]}/video", until="degraded")
        (sensor,) = daemon.expect("heartbeat/", state="degraded")["sensors"].values()
    assert sensor["error"] == "cannot import av (TypeError: abstract class)"


def test_an_isolated_reader_tells_an_import_and_an_exception_from_a_crash(broken):
    broken("binding", "raise TypeError('abstract class')")
    for produce, arguments, message in (
        (__import__, ["binding"], "a.oni: cannot import binding (TypeError: abstract class)"),
        (__import__, ["absent"], "a.oni: cannot import absent (ModuleNotFoundError: No module named 'absent')"),
        (divmod, [1, 0], "a.oni: ZeroDivisionError('division by zero')"),
        (os._exit, [1], "a.oni crashed the library that reads it"),
    ):
        with pytest.raises(SourceError) as raised:
            list(isolated("a.oni", 30, produce, *arguments))
        assert str(raised.value) == message


def test_a_deprecation_warning_fails_a_test_and_the_processes_that_it_starts():
    with pytest.raises(DeprecationWarning):
        warnings.warn("old", DeprecationWarning, stacklevel=1)
    code = "import warnings; warnings.warn('old', DeprecationWarning)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 1
