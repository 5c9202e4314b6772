"""What a pipeline gives to the engine.

A modality is one thing that a sensor shows of a person: the body, the hands, or the depth crops. A pipeline adds views
to some modalities: ways to compare a performance with an example. One matcher weighs all of them.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from gestured.models.library.gestures import Example
from gestured.models.library.settings import Kind
from gestured.pipelines.candidates import Label, Side
from gestured.pipelines.registry import Input
from gestured.pipelines.spans import Span
from gestured.sensors.frames import Floats, Indices
from gestured.sensors.track import Track

if TYPE_CHECKING:  # the supervisor imports this module, and must not load the compiler
    from gestured.pipelines.enrollment.segmentation import TakeSegmenter
    from gestured.pipelines.matching.ranking import RankingView

Scores = dict[Label, float]
# What a modality measured, for its calibration to weigh: a number, or one for each template that was compared.
# A view's term is the logarithm of its distance, under the name `pipeline.view`.
Terms = dict[str, Any]


@dataclass(frozen=True)
class Demonstration:
    kind: Kind
    example: Example


class Shown(Protocol):
    """What one modality shows of one example."""

    @property
    def is_distinctive(self) -> bool:
        """False if it shows only what goes with the gesture, such as the arm that raises a signing hand."""

    @property
    def seen_share(self) -> float: ...

    @property
    def side(self) -> Side | None: ...


@dataclass(frozen=True, eq=False)
class Template:
    """One way to make a gesture: an example or a counterexample, perhaps mirrored.

    group: the templates of one group compete for a performance, and those of different groups never affect each other.
        None is the common group.
    leniency: multiplies the threshold.
    shown, shares: by modality, what it shows and how much that counts. The first is the leading one.
    sufficient: the modalities of which at least one must see a performance.
    """

    label: Label
    group: str | None
    example: Example
    is_mirrored: bool
    leniency: float
    shown: Mapping[str, Any]
    shares: Mapping[str, float]
    sufficient: frozenset[str]

    @property
    def lead(self) -> str:
        return next(iter(self.shares))


class Proposals(NamedTuple):
    """The spans that end at one turning point, each with rough scores for every motion template: (spans, templates).

    prefix_scores: as the beginning of the template. pauses_s: for each template, the longest that it keeps still.
    """

    spans: Sequence[Span]
    scores: Floats
    prefix_scores: Floats
    pauses_s: Floats


class Measurement(NamedTuple):
    """span: the part of what was asked in which something moved. share: of each template's own movement."""

    terms: Terms
    span: Span
    movement: float
    share: Floats


class MotionChannel(Protocol):
    """The recent past of one modality: of a body, of one hand as the acting one, or of the depth crops."""

    @property
    def modality(self) -> str: ...

    @property
    def number(self) -> int: ...

    @property
    def side(self) -> Side | None: ...

    @property
    def still_s(self) -> float:
        """For how long nothing has moved."""

    def proposals(self, motions: Any, is_last: bool) -> list[Proposals]:
        """For the turning points since it was last asked. `motions` is what its modality made of the templates."""

    def measure(self, motions: Any, span: Span, templates: Indices) -> Measurement | None:
        """None if it did not see that span."""


class Modality(Protocol):
    """It measures, and decides nothing. It has no clock, socket or camera, and never sees a later frame."""

    @property
    def name(self) -> str: ...

    @property
    def input(self) -> Input: ...

    def joined(self, other: Self) -> Self:
        """With the views that another pipeline has of it."""

    def segmenter(self, track: Track, is_live: bool) -> TakeSegmenter:
        """For finding the demonstration in a take. Raises `EnrollmentError` if the take shows it nobody."""

    def shown(self, example: Example, kind: Kind, mirrored: bool) -> Shown | None:
        """None if it sees no such gesture in the example."""

    def motions(self, templates: Sequence[Template]) -> Any:
        """What its channels compare with. It skips the templates that show it nothing."""


@dataclass(frozen=True)
class PipelineParts:
    """What one name in the registry adds.

    modalities: with the views that decide events. views: for ranking a clip. With default options they are the same.
    """

    modalities: Sequence[Modality]
    views: Sequence[RankingView]


# Takes the pipeline's name, its table of the configuration, and the names of all pipelines that run.
Builder = Callable[[str, Any, Collection[str]], PipelineParts]
