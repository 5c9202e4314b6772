"""RTSP and HTTP cameras, through FFmpeg."""

import time
from collections.abc import Iterator

import msgspec

from gestured.sensors.addresses import parsed
from gestured.sensors.errors import SourceError
from gestured.sensors.findings import Finding
from gestured.sensors.frames import Frame
from gestured.sensors.settings import Source

_TIMEOUTS_S = 5.0, 2.0  # to open, and to read
_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,srtp,udp,tcp,tls,http,https,crypto",  # a playlist must not name a local file
    "rtsp_flags": "prefer_tcp",
    "tls_verify": "1",
    "fflags": "nobuffer",
    "analyzeduration": "200000",
}


class Settings(msgspec.Struct):
    """It has no keys of its own."""


def checks() -> Iterator[Finding]:
    """Network cameras are not searched for: nothing contacts the network unasked."""
    return iter(())


def identify(source: Source) -> Source:
    return source


def live_frames(source: Source) -> Iterator[Frame]:
    """Read as fast as it comes, so that nothing queues up. Frames are stamped when they arrive."""
    import av

    from gestured.sensors.recordings.decoding import Converter, video_rate_limiter

    address, limiter, converter = parsed(source.source), video_rate_limiter(), Converter()
    try:
        with av.open(address.url, options=_OPTIONS, timeout=_TIMEOUTS_S) as feed:
            if not feed.streams.video:
                raise SourceError(f"the stream {source.label} holds no video")
            for frame in feed.decode(video=0):
                if limiter.accepts(t := time.monotonic()):
                    yield Frame(t, converter.color(frame))
    except av.FFmpegError as error:  # its own text would show the URL, with any password
        cause = "it does not answer" if isinstance(error, av.ExitError) else error.strerror
        advice = "" if address.is_sure else ". In a password, write @ / ? # as %40 %2F %3F %23"
        raise SourceError(f"cannot read the stream {source.label}: {cause}{advice}") from None
    raise SourceError(f"the stream {source.label} has ended")
