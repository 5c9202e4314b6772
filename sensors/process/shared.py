"""Descriptors and anonymous memory that processes hand to each other. Both are freed with their last reference."""

import ctypes
import mmap
import os
import sys
import threading
from collections.abc import Buffer
from dataclasses import dataclass

from gestured.sensors.errors import GesturedError

_MFD_CLOEXEC = 1
_SLOW_TO_FREE_BYTES = 16 << 20  # about 4 ms
_BLOCK_BYTES = 512


class OutOfResources(GesturedError):
    code = "fault"


class Descriptor(int):
    """An open file descriptor. In a message on a channel, it arrives as the receiver's own copy."""

    def __del__(self) -> None:
        if not sys.is_finalizing() and os.fstat(self).st_blocks * _BLOCK_BYTES > _SLOW_TO_FREE_BYTES:
            threading.Thread(target=os.close, args=[int(self)]).start()  # the last close frees every page
        elif not sys.is_finalizing():
            os.close(self)


def anonymous_memory(name: str) -> Descriptor:
    # Through libc, because conda-forge's builds of Python have no os.memfd_create.
    number = ctypes.CDLL(None, use_errno=True).memfd_create(f"gestured-{name}".encode(), _MFD_CLOEXEC)
    if number < 0:
        raise OutOfResources(f"cannot create shared memory: {os.strerror(ctypes.get_errno())}")
    return Descriptor(number)


@dataclass(frozen=True)
class Blob:
    """Bytes that the supervisor can pass on without reading them, in the same time whatever their size."""

    memory: Descriptor

    @classmethod
    def of(cls, content: Buffer = b"") -> Blob:
        blob = cls(anonymous_memory("blob"))
        blob.append(content)
        return blob

    @property
    def size(self) -> int:
        return os.fstat(self.memory).st_size

    def append(self, content: Buffer) -> int:
        """Returns where it begins. Only one process may do so."""
        try:
            with open(self.memory, "ab", closefd=False) as file:
                offset = file.tell()
                file.write(content)
        except OSError as error:
            raise OutOfResources(f"cannot write to shared memory: {error.strerror}") from None
        return offset

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        return os.pread(self.memory, self.size - offset if size is None else size, offset)

    def mapped(self) -> mmap.mmap:
        return mmap.mmap(self.memory, 0, access=mmap.ACCESS_READ)

    def discard(self) -> None:
        """Free the memory now, whoever still holds it."""
        os.ftruncate(self.memory, 0)
