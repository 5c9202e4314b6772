"""Network cameras' addresses, which hold passwords. Only an address's host is ever shown, and only where it is sure."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from gestured.sensors.errors import SourceError

SCHEME = re.compile(r"(rtsps?|https?)://", re.IGNORECASE)
_HOST = re.compile(r"(?P<name>[\w.-]+|\[[\da-fA-F:.]+(?:%\w+)?\])(?::\d{1,5})?")
# What a mistyped address has, and a file's name hardly ever: `rtps://…`, `me:secret@…`, `…?password=secret`.
_LIKE_ADDRESS = re.compile(r":[/\\]|:.*[@=]|//.*[@=]|\?.*=|\b(rtsps?|https?)\W.*:", re.IGNORECASE | re.DOTALL)


class BadAddress(SourceError):
    def __init__(self) -> None:
        super().__init__(
            "a source is no file that exists, and no address of the form rtsp://USER:PASSWORD@HOST:PORT/PATH, with "
            "rtsp, rtsps, http or https. It is not shown here, because it may hold a password"
        )


@dataclass(frozen=True, repr=False)
class Address:
    """`url` is for FFmpeg alone. `is_sure` is false if what was taken for the host may be part of a password."""

    url: str
    host: str
    is_sure: bool

    @property
    def host_name(self) -> str:
        """Without the port and brackets."""
        match = _HOST.fullmatch(self.host)
        assert match
        return match["name"].strip("[]")


def parsed(text: str) -> Address:
    """People paste passwords with '/', '?' or '#' unescaped, where by the standard the host would already end."""
    scheme, _, rest = text.partition("://")
    authority, (credentials, _, place) = _authority(rest), rest.rpartition("@")
    host, later_host = authority.rpartition("@")[2], _authority(place)
    has_later_at = len(credentials) >= len(authority)
    is_standard = bool(_HOST.fullmatch(host))
    # `me:12/34@10.0.0.7` is standard too, but nobody means the host `me`. `camera:80/?user=me@a.org` is meant so.
    is_misread = ":" in credentials and "=" not in credentials and _is_full_host(later_host) and not _is_full_host(host)
    if is_standard and not (has_later_at and ":" in authority and is_misread):
        return Address(f"{scheme.lower()}://{rest}", host, is_sure=not has_later_at)
    if not (credentials and _HOST.fullmatch(later_host)):
        raise BadAddress
    url = f"{scheme.lower()}://{quote(credentials, safe=':%')}@{place}"
    return Address(url, later_host, is_sure=not is_standard and rest.count("@") == 1)


def is_like_address(text: str) -> bool:
    return bool(_LIKE_ADDRESS.search(text))


def _authority(rest: str) -> str:
    return re.split("[/?#]", rest)[0]


def _is_full_host(host: str) -> bool:
    """An IP address or a name with a domain, which a user's name or a piece of a password seldom looks like."""
    return bool(_HOST.fullmatch(host) and re.search(r"[.\[]|^localhost\b", host))
