"""The gestures that are known, and the rules for changing them. `stored.py` keeps them in a file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from gestured.models.library.gestures import Example, Gesture
from gestured.models.library.settings import LIMITS, BadRequest, Conflict, Kind, Settings, checked_name
from gestured.sensors.errors import GesturedError
from gestured.sensors.frames import Indices


class UnknownGesture(GesturedError):
    code = "not_found"


class NameTaken(GesturedError):
    code = "exists"


class LibraryFull(GesturedError):
    code = "full"


class Library:
    """Every change happens whole or not at all.

    `check_kind` is given a gesture whose kind is about to change, and raises if its examples cannot give that kind.
    """

    def __init__(self, check_kind: Callable[[Gesture], None] = lambda _: None) -> None:
        self._check_kind = check_kind
        self._gestures: dict[str, Gesture] = {}
        self._size = size_of(())
        self.changes = 0  # rises whenever the gestures may have changed

    @property
    def gestures(self) -> Mapping[str, Gesture]:
        return self._gestures

    def find_damage(self) -> None:
        """For a caller that needs no tracks: one example at a time, so that the library is never unpacked whole."""
        for gesture in self._gestures.values():
            for example in gesture.material:
                if not example.damage:
                    example.release()

    def intact(self) -> list[Gesture]:
        """The gestures without their damaged examples, and without those that have no other."""
        return [gesture for gesture in map(Gesture.intact, self._gestures.values()) if gesture.examples]

    def problems(self) -> list[str]:
        """A sentence for each thing that is damaged or unsaved."""
        return self.damage()

    def damage(self) -> list[str]:
        """The problems for which an export lacks something."""
        return [problem for gesture in self._gestures.values() for problem in gesture.problems()]

    def refresh(self) -> bool:
        """Pick up what other programs have changed. True if there was something."""
        return False

    def repair(self) -> list[str]:
        """Drop the damaged examples, and the gestures that have no other. Returns the names that changed."""
        with self._editing() as edits:
            for name, gesture in self._gestures.items():
                if gesture.problems():
                    intact = gesture.intact()
                    edits[name] = intact if intact.examples else None
        return list(edits)

    def kind_to_teach(self, name: str, asked: Kind | None) -> Kind | None:
        """A further example must be of its gesture's kind. None leaves it to the demonstration."""
        if asked not in (None, *get_args(Kind)):
            raise BadRequest(f"a gesture's kind is 'motion' or 'pose', not {asked!r}")
        known = self._gestures.get(checked_name(name))
        if known and asked not in (None, known.settings.kind):
            raise NameTaken(f"'{name}' is a {known.settings.kind}: remove it, or set its kind, before adding a {asked}")
        return known.settings.kind if known else asked

    def add(self, name: str, kind: Kind, example: Example, changes: dict[str, Any]) -> Gesture:
        """A known gesture keeps its kind."""
        with self._editing() as edits:
            known = self._gestures.get(checked_name(name)) or Gesture(name, Settings(kind), ())
            gesture = edits[name] = replace(
                known, settings=known.settings.changed(changes), examples=(*known.examples, example)
            )
        return gesture

    def add_counterexample(self, name: str, example: Example) -> Gesture:
        with self._editing() as edits:
            known = self.known(name)
            gesture = edits[name] = replace(known, counterexamples=(*known.counterexamples, example))
        return gesture

    def remove(self, name: str) -> None:
        with self._editing() as edits:
            edits[self.known(name).name] = None

    def rename(self, name: str, to: str) -> Gesture:
        with self._editing() as edits:
            gesture = replace(self.known(name), name=checked_name(to))
            if to != name and to in self._gestures:
                raise NameTaken(f"there already is a gesture named '{to}'")
            edits[name] = None
            edits[to] = gesture
        return gesture

    def change(self, name: str, changes: dict[str, Any]) -> Gesture:
        with self._editing() as edits:
            known = self.known(name)
            gesture = edits[name] = replace(known, settings=known.settings.changed(changes))
            if gesture.settings.kind != known.settings.kind:
                self._check_kind(gesture.intact())
        return gesture

    def merge(self, gestures: Sequence[Gesture], conflict: Conflict) -> list[str]:
        """Take in other gestures. Returns the names of those that brought something new."""
        with self._editing() as edits:
            for gesture in gestures:
                known = self._gestures.get(gesture.name)
                if known is None or conflict == "replace":
                    edits[gesture.name] = gesture
                    continue
                examples = _joined(known.examples, gesture.examples)
                counterexamples = _joined(known.counterexamples, gesture.counterexamples)
                if (examples, counterexamples) == (known.examples, known.counterexamples):
                    continue
                if conflict == "refuse":
                    raise NameTaken(f"there already is another gesture named '{gesture.name}': merge or replace it")
                if len(examples) > len(known.examples):
                    self.kind_to_teach(gesture.name, gesture.settings.kind)
                edits[gesture.name] = Gesture(known.name, known.settings, examples, counterexamples)
        return list(edits)

    def known(self, name: str) -> Gesture:
        if checked_name(name) not in self._gestures:
            raise UnknownGesture(f"there is no gesture named '{name}'")
        return self._gestures[name]

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Gesture | None]]:
        """Collects each changed name's new gesture, or None to remove it."""
        edits: dict[str, Gesture | None] = {}
        yield edits
        self._check_room(edits)
        self._apply(edits)

    def _check_room(self, edits: Mapping[str, Gesture | None]) -> None:
        """Only growth is refused, so that a library can always be made smaller."""
        growth = size_of(edits.values()) - size_of(map(self._gestures.get, edits))
        for (what, limit), grows, total in zip(LIMITS.items(), growth > 0, self._size + growth, strict=True):
            if grows and total > limit:
                raise LibraryFull(f"a library may not hold more than {limit:,} {what}: remove some gestures")

    def _apply(self, edits: Mapping[str, Gesture | None]) -> None:
        self.changes += 1
        self._size += size_of(edits.values()) - size_of(map(self._gestures.get, edits))
        for name, gesture in edits.items():
            if gesture is None:
                del self._gestures[name]
            else:
                self._gestures[name] = gesture


def _joined(known: Sequence[Example], brought: Sequence[Example]) -> tuple[Example, ...]:
    """With those that are new. A damaged example gives way to its copy."""
    copies = {example.id: example for example in brought}
    kept = [copies[example.id] if example.id in copies and example.damage else example for example in known]
    have = {example.id for example in known}
    return *kept, *(example for id_, example in copies.items() if id_ not in have)


def size_of(gestures: Iterable[Gesture | None]) -> Indices:
    """In the order of LIMITS."""
    sizes = [(1, len(e), sum(example.nbytes for example in e)) for e in (g.material for g in gestures if g)]
    return np.asarray(np.sum([(0, 0, 0), *sizes], axis=0))
