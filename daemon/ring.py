"""The frame ring: one writer and one reader, in anonymous shared memory.

The memory is a memfd, so it is gone with the last process that holds it, however that ends. Its first page is a table
of each slot's frame number (0: none) and capture time. Slots are far larger than frames: untouched pages cost nothing.

A slot is written under an exclusive record lock and read under a shared one. Nobody ever waits for a lock: the
writer takes another slot, and the reader looks again. The kernel drops a dead process's locks, and locking orders
memory on every processor, which Python alone cannot. Record locks belong to a process, so none may be on both ends.
"""

import fcntl
import mmap
import os
import pickle
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from gestured.sensors.errors import SourceError
from gestured.sensors.frames import Frame
from gestured.sensors.process.shared import Descriptor, anonymous_memory

SLOT_BYTES = 64 << 20  # 4K colour with depth
_SLOTS = 3  # one that is being read, the newest, and one to write
_TABLE_BYTES = mmap.PAGESIZE
_ENTRY = np.dtype([("number", np.uint64), ("t", np.float64)])
_MAX_PIECES = 8
_SIZES = struct.Struct(f"{_MAX_PIECES}Q")
_COPIED_BYTES = 1 << 15  # smaller arrays, such as landmarks and crops, are copied out, so that readers may keep them


@dataclass(frozen=True)
class Ring:
    """The memory, and the eventfd that wakes the reader."""

    memory: Descriptor
    notifier: Descriptor

    @classmethod
    def create(cls) -> Ring:
        memory = anonymous_memory("ring")
        os.ftruncate(memory, _TABLE_BYTES + _SLOTS * SLOT_BYTES)
        return cls(memory, Descriptor(os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)))

    def newest(self) -> tuple[int, float]:
        """The last frame's number and time. Read without a lock, so good for reporting only."""
        table = np.frombuffer(os.pread(self.memory, _TABLE_BYTES, 0), _ENTRY)
        number, t = table[table["number"].argmax()].item()
        return number, t


class _Mapped:
    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        self._memory = memoryview(mmap.mmap(ring.memory, 0))
        self._table = np.frombuffer(self._memory, _ENTRY, count=_SLOTS)
        self._numbers = self._table["number"]

    def _lock(self, slot: int, mode: int) -> bool:
        try:
            fcntl.lockf(self._ring.memory, mode | fcntl.LOCK_NB, 1, slot)
        except BlockingIOError, PermissionError:
            return False
        return True

    def _unlock(self, slot: int) -> None:
        fcntl.lockf(self._ring.memory, fcntl.LOCK_UN, 1, slot)

    def _pieces(self, slot: int, sizes: list[int]) -> Iterator[memoryview]:
        at = self._start(slot) + _SIZES.size
        for size in sizes:
            yield self._memory[at : at + size]
            at += -(-size // 64) * 64

    @staticmethod
    def _start(slot: int) -> int:
        return _TABLE_BYTES + slot * SLOT_BYTES


class RingWriter(_Mapped):
    def write(self, frame: Frame) -> None:
        pictures: list[memoryview] = []

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes > _COPIED_BYTES:
                pictures.append(buffer.raw())
            return buffer.raw().nbytes <= _COPIED_BYTES

        pieces = [memoryview(pickle.dumps(frame, protocol=5, buffer_callback=is_small)), *pictures]
        sizes = [piece.nbytes for piece in pieces]
        if sum(sizes) > SLOT_BYTES - mmap.PAGESIZE:
            raise SourceError(f"a frame of {sum(sizes) >> 20} MiB is more than the limit of {SLOT_BYTES >> 20} MiB")
        *oldest_first, newest = self._numbers.argsort().tolist()
        # A reader that moves on while we look can make every try fail. The newest slot is its own by then, or ours.
        slot = next((slot for slot in (*oldest_first, newest, *oldest_first) if self._lock(slot, fcntl.LOCK_EX)), None)
        if slot is None:
            return
        number = int(self._numbers[newest]) + 1
        self._numbers[slot] = 0  # stays so if we die before the frame is whole
        _SIZES.pack_into(self._memory, self._start(slot), *sizes, *[0] * (_MAX_PIECES - len(sizes)))
        for piece, place in zip(pieces, self._pieces(slot, sizes), strict=True):
            place[:] = piece
        self._table["t"][slot] = frame.t
        self._numbers[slot] = number
        self._unlock(slot)
        os.eventfd_write(self._ring.notifier, 1)


class RingReader(_Mapped):
    """`notifier` becomes readable when there is a new frame. It counts the frames `read` and `dropped`."""

    def __init__(self, ring: Ring) -> None:
        super().__init__(ring)
        self.notifier = ring.notifier
        self.read = self.dropped = 0
        self._last = int(self._numbers.max())

    @contextmanager
    def borrow(self) -> Iterator[Frame | None]:
        """The newest frame, unless it has been read. Its pictures are the ring's memory: copy them to keep them."""
        with suppress(BlockingIOError):
            os.eventfd_read(self.notifier)
        for slot in self._numbers.argsort()[::-1].tolist():
            if self._numbers[slot] > self._last and self._lock(slot, fcntl.LOCK_SH):
                try:
                    if (number := int(self._numbers[slot])) > self._last:  # only now is it certain
                        self.dropped += number - self._last - 1
                        self._last, self.read = number, self.read + 1
                        sizes = [size for size in _SIZES.unpack_from(self._memory, self._start(slot)) if size]
                        head, *pictures = (piece.toreadonly() for piece in self._pieces(slot, sizes))
                        yield pickle.loads(head, buffers=pictures)
                        return
                finally:
                    self._unlock(slot)
        yield None
