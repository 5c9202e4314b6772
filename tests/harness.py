"""Recordings and recognisers for tests, mostly of the simulated performer."""

import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av

from gestured import Clip, Recognizer
from gestured.models.tracking.depth_crop import DepthCropper
from gestured.sensors.frames import Frame
from gestured.sensors.simulation.performer import Performer
from gestured.sensors.simulation.rendering import rendered
from gestured.sensors.track import Track


def saved(track, path):
    path.write_bytes((track.track() if isinstance(track, Performer) else track).to_bytes())
    return path


def clip(track):
    with tempfile.TemporaryDirectory() as folder:
        return Clip(saved(track, Path(folder) / "clip.npz"))


def scene(frames):
    """A clip with any people in it. A track's file can hold only one."""
    made = clip(Track.of(frames))
    object.__setattr__(made._recording, "frames", lambda *_: iter(frames))
    return made


def shown(gesture, seed=0, **how):
    return Performer(seed).rest(1).perform(gesture, **how).rest(1.2)


def filmed(performance, keep_people=False, change=lambda frame: frame, **camera):
    """As an RGB-D camera sees it, without the joints unless they are kept."""
    cropper, track = DepthCropper(), performance.track(15, 0.001) if isinstance(performance, Performer) else performance
    frames = (
        cropper.observe(change(frame if keep_people else replace(frame, people=())))
        for frame in rendered(track, **camera)
    )
    return Track.of([Frame(f.t, people=f.people, crop=f.crop) for f in frames])


def taught(*gestures, library=None, pipelines=None, **settings):
    recognizer = Recognizer(pipelines, library)
    for gesture in gestures:
        recognizer.enroll(gesture, clip(shown(gesture)), **settings)
    return recognizer


def flip_a_byte(library, gesture):
    """In the gesture's first example, in the file itself, as a failing disk would."""
    with closing(sqlite3.connect(library)) as db:
        (track,) = db.execute("SELECT track FROM examples WHERE gesture = ?", (gesture,)).fetchone()
    content = bytearray(library.read_bytes())
    pieces = (track[at : at + 32] for at in range(len(track) // 2, len(track), 32))  # one may span two pages
    content[content.index(next(piece for piece in pieces if piece in content))] ^= 1
    with library.open("r+b") as file:
        file.write(content)


def write_video(path, pictures, fps=30, codec="mpeg4", pixels=("rgb24", "yuv420p"), tags=()):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=Fraction(fps))
        container.metadata.update(tags)
        stream.metadata.update(tags)
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt, encoder.bit_rate = pixels[1], 4_000_000
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format=pixels[0])))
        container.mux(stream.encode())
    return path
