import fcntl
import multiprocessing
import os
import select
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from gestured import SourceError
from gestured.daemon.ring import Ring, RingReader, RingWriter
from gestured.sensors.frames import Frame, Intrinsics, Person

fork = multiprocessing.get_context("fork")


def numbered(number):
    return Frame(number, np.full((720, 1280, 3), number % 251, np.uint8), np.full((720, 1280), number, np.uint16))


def is_whole(frame):
    return (frame.color == int(frame.t) % 251).all() and (frame.depth == frame.t).all()


def write(ring, numbers):
    writer = RingWriter(ring)
    for number in numbers:
        writer.write(numbered(number))


def started(target, *arguments):
    process = fork.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def read_until(reader, last, pause_s):
    """The numbers that were read. The pause comes between two looks at the same borrowed frame."""
    numbers = []
    while last not in numbers[-1:]:
        assert select.select([reader.notifier], [], [], 20)[0]
        with reader.borrow() as frame:
            if frame:
                assert is_whole(frame)
                time.sleep(pause_s)
                assert is_whole(frame)
                numbers.append(frame.t)
    return numbers


@pytest.fixture
def ring():
    return Ring.create()


def test_a_frame_arrives_once_with_all_its_fields(ring):
    reader = RingReader(ring)
    body = np.arange(60, dtype=np.float32).reshape(20, 3)
    sent = Frame(1.5, numbered(7).color, None, Intrinsics(1, 2, 3, 4), (Person(9, body),), "left")
    started(lambda: RingWriter(ring).write(sent)).join()
    with reader.borrow() as frame:
        assert (frame.t, frame.sensor, frame.intrinsics, frame.depth) == (1.5, "left", sent.intrinsics, None)
        assert np.array_equal(frame.color, sent.color)
        (person,) = frame.people
    with reader.borrow() as frame:
        assert frame is None
    started(write, ring, range(10)).join()
    assert np.array_equal(person.body, body), "landmarks outlive their slot"


def test_a_lapped_reader_skips_to_the_newest_and_counts_its_loss(ring):
    reader = RingReader(ring)
    started(write, ring, range(1, 26)).join()
    with reader.borrow() as frame:
        assert (frame.t, reader.dropped) == (25, 24)
        assert is_whole(frame)


@pytest.mark.parametrize("pause_s", [0, 0.02])
def test_a_fast_or_a_slow_reader_sees_only_whole_frames_in_order(ring, pause_s):
    def check(reader):
        numbers = read_until(reader, 600, pause_s)
        assert numbers == sorted(set(numbers))
        assert len(numbers) > 3
        assert (reader.read, reader.dropped) == (len(numbers), 600 - len(numbers))

    for process in (started(check, RingReader(ring)), started(write, ring, range(1, 601))):
        process.join(60)
        assert process.exitcode == 0


def test_the_writer_neither_waits_for_a_stuck_reader_nor_touches_its_frame(ring):
    reader = RingReader(ring)
    started(write, ring, [1]).join()
    with reader.borrow() as frame:
        writer = started(write, ring, range(2, 50))
        writer.join(20)
        assert writer.exitcode == 0
        assert frame.t == 1
        assert is_whole(frame)
    assert ring.newest() == (49, 49)


def is_locked(ring):
    try:
        fcntl.lockf(ring.memory, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return True
    fcntl.lockf(ring.memory, fcntl.LOCK_UN)
    return False


def test_a_writer_killed_mid_frame_leaves_no_torn_frame_and_can_be_replaced(ring):
    reader = RingReader(ring)
    for _ in range(10):
        writer = started(write, ring, range(1, 60_000))
        while True:
            time.sleep(0.01)
            os.kill(writer.pid, signal.SIGSTOP)
            os.waitid(os.P_PID, writer.pid, os.WSTOPPED)
            if is_locked(ring) and ring.newest()[1] > 0:
                break
            os.kill(writer.pid, signal.SIGCONT)
        writer.kill()
        writer.join()
        assert not is_locked(ring)
        with reader.borrow() as frame:
            assert frame is None or is_whole(frame)
    started(write, ring, [60_001]).join()
    assert read_until(reader, 60_001, 0) == [60_001]


def test_the_memory_has_no_name_that_could_outlive_its_processes(ring):
    assert os.fstat(ring.memory).st_nlink == 0
    assert str(Path(f"/proc/self/fd/{ring.memory}").readlink()).startswith("/memfd:")


def test_a_frame_beyond_the_limit_is_refused(ring):
    with pytest.raises(SourceError, match="64 MiB"):
        RingWriter(ring).write(Frame(0, np.zeros((5000, 5000, 3), np.uint8)))
