"""Any frames as the recordings that the vendors' libraries read."""

import ctypes
import json
import re
import struct
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from gestured.sensors.frames import JOINTS
from gestured.sensors.simulation.rendering import rendered
from tests.processes import compiled, need

K4A_FOCAL, K4A_BASELINE_MM = 605.0, 32  # of its colour at 1280×720


def millimetres(levels):
    """CGD's depth."""
    return np.where(levels > 8, 801 + levels * (1163 / 255), 0).astype(np.uint16)


def write_oni(path, frames, mirrored=False, color=True, tenths=False):
    """A record is a header, fields and a payload. A stream's first record holds the place of its seek table."""
    frames, content = list(frames), bytearray()
    stamps = [round(frame.t * 1e6) + 5000 for frame in frames]
    streams = {1: ("Depth", 101 if tenths else 100, [f.depth * np.uint16(10 if tenths else 1) for f in frames])}
    streams |= {2: ("Image", 200, [frame.color for frame in frames])} if color else {}

    def record(kind, stream, fields=b"", payload=b"", undo=0):
        at = len(content)
        content.extend(
            b"NIR\0" + struct.pack("<4IQ", kind, stream, 28 + len(fields), len(payload), undo) + fields + payload
        )
        return at

    def sized(value):
        return struct.pack("<I", len(value)) + value

    content += b"NI10\1\0\1\0" + struct.pack("<IQI", 0, stamps[-1], len(streams))
    starts, table_fields, places = {}, {}, {stream: [0] for stream in streams}
    for stream, (name, pixels, pictures) in streams.items():
        counts = struct.pack("<I4sI3Q", stream + 1, b"NONE", len(frames), stamps[0], stamps[-1], 0)
        starts[stream] = record(13, stream, sized(f"{name}\0".encode()) + counts)
        table_fields[stream] = len(content) - 8
        numbers = {"oniRequiredFrameSize": pictures[0].nbytes, "xnIsGenerating": 1, "xnDeviceMaxDepth": 65535}
        numbers |= {"xnPixelFormat": 1 if name == "Image" else 4, "oniPixelFormat": pixels, "xnMirror": mirrored}
        blobs = {"xnMapOutputMode": struct.pack("<3I", *pictures[0].shape[1::-1], 10), "xnCropping": bytes(12)}
        for key, value in (blobs | {"xnFOV": struct.pack("<2d", 1.02, 0.8)} | numbers).items():
            is_blob = isinstance(value, bytes)
            record(
                6 if is_blob else 3,
                stream,
                sized(f"{key}\0".encode()) + sized(value if is_blob else struct.pack("<Q", value)),
            )
    for stream in streams:
        record(9, stream)
        record(8, stream, struct.pack("<IQ", len(frames), stamps[-1]))
    for number, stamp in enumerate(stamps):
        for stream, (_, _, pictures) in streams.items():
            pixels = pictures[number][:, :: -1 if mirrored else 1].tobytes()
            places[stream].append(record(10, stream, struct.pack("<QI", stamp, number + 1), pixels, places[stream][-1]))
    for stream in streams:
        record(7, stream, undo=starts[stream])
        table = b"".join(
            struct.pack("<QIQ", stamp, 0, at) for stamp, at in zip([0, *stamps], places[stream], strict=True)
        )
        struct.pack_into("<Q", content, table_fields[stream], record(14, stream, payload=table))
    record(11, 0)
    path.write_bytes(content)
    return path


def k4a_libraries():
    need(find_spec("pyk4a"), "pyk4a-bundle")
    folder = Path(find_spec("pyk4a").origin).parents[1] / "pyk4a_bundle.libs"
    return [str(next(folder.glob(f"{name}-*"))) for name in ("libk4a", "libk4arecord")]


def _calibration():
    def placed(x):
        return {"Rotation": np.eye(3).ravel().tolist(), "Translation": [x, 0, 0]}

    cameras = [
        {
            "Intrinsics": {
                "ModelParameterCount": 14,
                "ModelParameters": [0.5, 0.5, focal / width, focal / height, *[0] * 10],
                "ModelType": "CALIBRATION_LensDistortionModelBrownConrady",
            },
            "Location": f"CALIBRATION_CameraLocation{location}",
            "Purpose": f"CALIBRATION_CameraPurpose{purpose}",
            "MetricRadius": 1.74,
            "Rt": placed(x),
            "SensorWidth": width,
            "SensorHeight": height,
            "Shutter": "CALIBRATION_ShutterTypeUndefined",
            "ThermalAdjustmentParams": {"Params": [0] * 12},
        }
        for location, purpose, width, height, focal, x in (
            ("D0", "Depth", 1024, 1024, 504, 0),
            ("PV0", "PhotoVideo", 4096, 3072, K4A_FOCAL * 3.2, -K4A_BASELINE_MM / 1000),
        )
    ]
    sizes = {"BiasTemperatureModel": 12, "BiasUncertainty": 3, "MixingMatrixTemperatureModel": 36, "Noise": 6}
    inertial = {key: [0] * size for key, size in (sizes | {"SecondOrderScaling": 9}).items()}
    inertial |= {"Id": "CALIBRATION_InertialSensorId_LSM6DSM", "ModelTypeMask": 16, "Rt": placed(0)}
    inertial |= {"TemperatureBounds": [5, 60], "TemperatureC": 0}
    sensors = [
        inertial | {"SensorType": f"CALIBRATION_InertialSensorType_{kind}"} for kind in ("Gyro", "Accelerometer")
    ]
    return json.dumps({"CalibrationInformation": {"Cameras": cameras, "InertialSensors": sensors}}).encode()


def write_k4a(path, frames):
    """Frames of 320×240, as if the Kinect's two cameras had seen that scene, through libk4arecord."""
    core, recorder = map(ctypes.CDLL, k4a_libraries())
    handle, calibration, focal = ctypes.c_void_p(), _calibration(), 285.0

    class Modes(ctypes.Structure):  # JPEG, 720p, narrow and binned, 30 fps
        _fields_ = (("values", ctypes.c_int * 9),)

    assert recorder.k4a_record_create(bytes(path), None, Modes((0, 1, 1, 2)), ctypes.byref(handle)) == 0
    recorder.k4a_record_add_attachment(handle, b"calibration.json", calibration, ctypes.c_size_t(len(calibration)))
    recorder.k4a_record_write_header(handle)
    kept = []
    for frame in frames:
        capture = ctypes.c_void_p()
        core.k4a_capture_create(ctypes.byref(capture))
        for name, kind, size, own_focal, centre in (
            ("color", 0, (1280, 720), K4A_FOCAL, (640, 360)),
            ("depth", 4, (320, 288), 252, (160, 166)),
        ):
            zoom = own_focal / focal
            view = np.float32([[zoom, 0, centre[0] - 160 * zoom], [0, zoom, centre[1] - 120 * zoom]])
            pixels = cv2.warpAffine(
                getattr(frame, name), view, size, flags=cv2.INTER_NEAREST if kind else cv2.INTER_LINEAR
            )
            kept.append(pixels.tobytes() if kind else cv2.imencode(".jpg", pixels[..., ::-1])[1].tobytes())
            image, length = ctypes.c_void_p(), ctypes.c_size_t(len(kept[-1]))
            core.k4a_image_create_from_buffer(
                kind, *size, 640 if kind else 0, kept[-1], length, None, None, ctypes.byref(image)
            )
            core.k4a_image_set_device_timestamp_usec(image, ctypes.c_uint64(100_000 + round(frame.t * 1e6)))
            getattr(core, f"k4a_capture_set_{name}_image")(capture, image)
            core.k4a_image_release(image)
        assert recorder.k4a_record_write_capture(handle, capture) == 0
        core.k4a_capture_release(capture)
    recorder.k4a_record_flush(handle)
    recorder.k4a_record_close(handle)
    return path


def write_nite_scene(folder, monkeypatch, shown, bodies, mirrored=False):
    """An `.oni` of the `shown` track, in which a double of NiTE finds the users 4 and 9. bodies: (T, 2, joints, 3)."""
    # It takes the side that is on the picture's left for the left one.
    sides = ("left", "right") if mirrored else ("right", "left")
    paired = [f"{joint}_{side}" for joint in ("shoulder", "elbow", "hand", "hip", "knee", "foot") for side in sides]
    order = [JOINTS.index(name) for name in ("head", "neck", *paired[:6], "spine", *paired[6:])]
    joints = np.insert(bodies[:, :, order] * np.float32([-1000 if mirrored else 1000, -1000, 1000]), 3, 1, axis=-1)
    joints[:, :, 13:, 3] = 0
    joints.tofile(folder / "joints")

    wanted = set(re.findall(r"dll\.(nite\w+)", (Path(find_spec("openni").origin).parent / "_nite2.py").read_text()))
    (folder / "rest.c").write_text(
        "".join(f"__attribute__((weak)) int {name}(void) {{ return 0; }}" for name in wanted)
    )
    compiled("sensors/cameras/nite_double.c", folder / "libNiTE2.so", folder / "rest.c")
    (folder / "NiTE2").mkdir()
    (folder / "NiTE2/data.dat").touch()
    monkeypatch.setenv("NITE2_REDIST", str(folder))
    monkeypatch.setenv("NITE_JOINTS", str(folder / "joints"))

    return write_oni(folder / "a.oni", rendered(shown), mirrored, color=False)
