"""The build hook, with no index in reach. .ci/installed builds with the real one."""

import os
import shutil
import subprocess
import sys
import tarfile
from zipfile import ZipFile

import pytest

from gestured.models.tracking.networks import PACKAGED_MODELS
from hatch_build import NETWORK_SHA256, PACKAGE_FOLDER
from tests.processes import ROOT


def build(target, folder, source=ROOT, **env):
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "GESTURED_MODELS": ""}
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder / "dist"]
    return subprocess.run(command, cwd=source, env=os.environ | offline | env, capture_output=True, text=True)


@pytest.fixture
def networks(tmp_path):
    return shutil.copytree(PACKAGED_MODELS, tmp_path / "mine/nested", ignore=shutil.ignore_patterns("LICENSE"))


def test_an_sdist_holds_no_network_and_builds_a_whole_wheel_offline(tmp_path, networks):
    assert build("sdist", tmp_path).returncode == 0
    with tarfile.open(next(tmp_path.glob("dist/*.tar.gz"))) as sdist:
        assert not [name for name in sdist.getnames() if name.endswith(".tflite")]
        sdist.extractall(tmp_path)
    done = build("wheel", tmp_path, next(tmp_path.glob("gestured-*")), GESTURED_MODELS=str(networks.parent))
    assert done.returncode == 0, done.stderr
    with ZipFile(next(tmp_path.glob("dist/*-py3-none-any.whl"))) as wheel:
        wheel.extractall(unpacked := tmp_path / "wheel")
    for name in NETWORK_SHA256:
        assert (unpacked / PACKAGE_FOLDER / name).read_bytes() == (networks / name).read_bytes()
        assert name in next(unpacked.glob("*.dist-info/licenses/NOTICE")).read_text()
    assert "Apache License" in (unpacked / PACKAGE_FOLDER / "LICENSE").read_text()
    assert (unpacked / "gestured/daemon/ring.py").exists()
    assert "License-Expression: Apache-2.0" in next(unpacked.glob("*.dist-info/METADATA")).read_text()


def refusal(folder, **env):
    done = build("wheel", folder, **env)
    assert done.returncode == 1
    assert not list(folder.glob("dist/*"))
    return done.stderr.splitlines()[-1]


def test_a_folder_with_a_damaged_or_missing_network_is_refused(tmp_path, networks):
    (networks / "hand_recrop.tflite").write_bytes(b"cut short")
    assert "hand_recrop.tflite differs" in refusal(tmp_path, GESTURED_MODELS=str(networks))
    (networks / "hand_recrop.tflite").unlink()
    assert f"hand_recrop.tflite is not in {networks}" in refusal(tmp_path, GESTURED_MODELS=str(networks))


def test_an_index_without_the_wheel_or_with_another_is_refused(tmp_path):
    assert "GESTURED_MODELS" in refusal(tmp_path)
    with ZipFile(tmp_path / "mediapipe-0.10.21-cp312-cp312-manylinux_2_28_x86_64.whl", "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.21.dist-info/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21"
        )
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0")
    assert "damaged or altered: its SHA-256" in refusal(tmp_path)
