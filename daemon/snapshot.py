"""The gestures of one moment in shared memory, so that they reach other processes without passing through the loop.

The supervisor holds the latest snapshot. So the gestures outlive every other process, and the library's file.
"""

import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from gestured.models.library.gestures import Example, Gesture
from gestured.pipelines.scheduling import yield_to_frames
from gestured.sensors.process.shared import Blob
from gestured.sensors.track import read_track

_SPARE_BYTES = 1 << 20  # of removed examples, which a small library may carry along


def _unpacked(id_: str, content: bytes) -> Example:
    example = Example(read_track(content))
    example.id = id_
    return example


@dataclass(frozen=True)
class Snapshot:
    """`store` has the examples' `.npz` files, one after another. It only grows, so that snapshots can share it.

    `catalogue` has each gesture with its examples' ids, and each example's offset and size in the store.
    """

    catalogue: Blob
    store: Blob

    def gestures(
        self, known: Iterable[Gesture] = (), example: Callable[[str, bytes], Example] = _unpacked
    ) -> dict[str, Gesture]:
        """The examples of the `known` gestures are used again, with all that was computed from them."""
        entries, places = pickle.loads(self.catalogue.read())
        examples = {each.id: each for gesture in known for each in gesture.material}
        for id_ in places.keys() - examples.keys():
            yield_to_frames()
            examples[id_] = example(id_, self.store.read(*places[id_]))
        return {
            name: Gesture(name, settings, *(tuple(examples[id_] for id_ in ids) for ids in groups))
            for name, settings, groups in entries
        }


class SnapshotWriter:
    def __init__(self) -> None:
        self._store = Blob.of()
        self._places: dict[str, tuple[int, int]] = {}

    def write(self, gestures: Sequence[Gesture]) -> Snapshot:
        contents = {example.id: example.content for gesture in gestures for example in gesture.material}
        if self._store.size > 2 * sum(map(len, contents.values())) + _SPARE_BYTES:
            self._store, self._places = Blob.of(), {}
        for id_ in contents.keys() - self._places.keys():
            self._places[id_] = self._store.append(contents[id_]), len(contents[id_])
        entries = [
            (g.name, g.settings, [[example.id for example in group] for group in (g.examples, g.counterexamples)])
            for g in gestures
        ]
        return Snapshot(Blob.of(pickle.dumps((entries, {id_: self._places[id_] for id_ in contents}))), self._store)
