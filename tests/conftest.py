import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from tests.processes import ROOT, Daemon, need

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """The warnings that fail a test also fail every process that it starts."""
    os.environ["PYTHONWARNINGS"] = ",".join(config.getini("filterwarnings"))


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """No test sees the user's own daemon, library or configuration. Short, because sockets live in it."""
    with tempfile.TemporaryDirectory(prefix="gestured-test-") as folder:
        for variable in ("XDG_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
            monkeypatch.setenv(variable, folder)
        for variable in ("GESTURED_CONTROL", "GESTURED_EVENTS", "RUNTIME_DIRECTORY", "STATE_DIRECTORY"):
            monkeypatch.delenv(variable, raising=False)
        yield Path(folder)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("GESTURED_DATA", ROOT.parent / "shared" / "data"))
    need(folder.is_dir(), "the research recordings, in the folder that GESTURED_DATA names")
    return folder


@pytest.fixture
def start(home):
    """Starts `gestured run` with the given arguments."""
    with ExitStack() as running:
        yield lambda *arguments, **options: running.enter_context(Daemon(home, *arguments, **options))
