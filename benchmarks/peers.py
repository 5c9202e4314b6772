"""Running MediaPipe, which needs an older Python and NumPy than ours, in an environment of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from hatch_build import RELEASE

ENVIRONMENT = Path(__file__).parents[1] / ".venv" / "mediapipe"
SCRIPT = Path(__file__).with_name("mediapipe_peer.py")


def run_mediapipe(task, frames):
    """The result of one of the script's tasks on the frames' colour. It runs on the cores that this process may use."""
    with tempfile.TemporaryDirectory() as folder:
        pictures, result = Path(folder, "pictures.npy"), Path(folder, "result.npy")
        np.save(pictures, [frame.color for frame in frames])
        # -P keeps the script's folder off the path, where our benchmarks would hide other modules.
        done = subprocess.run([interpreter(), "-P", SCRIPT, task, pictures, result], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return np.load(result)


def interpreter():
    """The environment is made on first use."""
    python, installed = ENVIRONMENT / "bin/python", ENVIRONMENT / "installed"
    if not installed.exists():
        base = os.environ.get("MEDIAPIPE_PYTHON", "python3.12")
        try:
            subprocess.run([base, "-m", "venv", "--clear", ENVIRONMENT], check=True)
        except OSError, subprocess.CalledProcessError:
            sys.exit(f"{RELEASE} needs Python 3.11 or 3.12, and '{base}' does not work: name one in MEDIAPIPE_PYTHON")
        subprocess.run([python, "-m", "pip", "install", "--quiet", RELEASE], check=True)
        installed.touch()
    return python
