"""The build hook that puts MediaPipe's networks into the package, so that nothing is downloaded at run time.

pip runs this before it checks `requires-python`, so it avoids new syntax: an old Python must get pip's clear refusal.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The last release that ships its networks. Its code is never run, so one wheel serves every Python and processor.
RELEASE = "mediapipe==0.10.21"
WHEEL_TAGS = "--python-version=3.12", "--implementation=cp", "--abi=cp312", "--platform=manylinux_2_28_x86_64"
WHEEL_SHA256 = "956eb1ebc275c629e61b085b2cab89c3a5b9e93bad1bb107348d98dafb5a4bb5"
NETWORK_SHA256 = {
    "pose_detection.tflite": "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    "pose_landmark_full.tflite": "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    "face_detection_short_range.tflite": "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    "face_detection_full_range_sparse.tflite": "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    "palm_detection_lite.tflite": "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18",
    "hand_recrop.tflite": "67d996ce96f9d36fe17d2693022c6da93168026ab2f028f9e2365398d8ac7d5d",
    "hand_landmark_lite.tflite": "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6",
}
PACKAGE_FOLDER = "gestured/models/mediapipe"


class NetworksHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if named := os.environ.get("GESTURED_MODELS"):
            # Such a folder may hold the networks alone. Their licence is the same as ours.
            files = read_networks(Path(named)) | {"LICENSE": Path(self.root, "LICENSE").read_bytes()}
        else:
            files = download_networks()
        self._scratch = TemporaryDirectory()
        if version == "editable":  # the package is imported from the checkout
            folder = Path(self.root, PACKAGE_FOLDER)
            folder.mkdir(exist_ok=True)
        else:
            folder = Path(self._scratch.name)
            build_data["force_include"][str(folder)] = PACKAGE_FOLDER
        for name, content in files.items():
            (folder / name).write_bytes(content)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def download_networks() -> dict[str, bytes]:
    """The networks and their licence, by file name, from the index that pip is configured to use."""
    with TemporaryDirectory() as folder:
        download = ["download", "--no-deps", "--only-binary=:all:", *WHEEL_TAGS, f"--dest={folder}", RELEASE]
        if subprocess.run([sys.executable, "-m", "pip", *download], check=False).returncode:
            sys.exit(
                f"pip could not download {RELEASE}, which holds the tracker's networks. Name your index in pip's "
                "configuration or in PIP_INDEX_URL. Offline, name a folder with the networks in GESTURED_MODELS."
            )
        (wheel,) = Path(folder).glob("*.whl")
        if (digest := hashlib.sha256(wheel.read_bytes()).hexdigest()) != WHEEL_SHA256:
            sys.exit(f"{wheel.name} from your index is damaged or altered: its SHA-256 is {digest}, not {WHEEL_SHA256}")
        with ZipFile(wheel) as archive:
            members = {Path(member).name: member for member in archive.namelist()}
            return {name: archive.read(members[name]) for name in (*NETWORK_SHA256, "LICENSE")}


def read_networks(folder: Path) -> dict[str, bytes]:
    """The networks at any depth below the folder. They are checked, so that every build holds the same files."""
    networks = {}
    for name, digest in NETWORK_SHA256.items():
        path = min(folder.rglob(name), default=None)
        if path is None:
            sys.exit(f"{name} is not in {folder.absolute()}. Add it, or unset GESTURED_MODELS to have it downloaded.")
        networks[name] = path.read_bytes()
        if hashlib.sha256(networks[name]).hexdigest() != digest:
            sys.exit(f"{path} differs from that of {RELEASE}. Replace it, or unset GESTURED_MODELS for the build.")
    return networks
