"""What the pipelines must match, so that the decision layer can keep its rules."""

from collections.abc import Iterable

from gestured.models.library.settings import Settings
from gestured.pipelines.options import OperatorOptions


def is_matched_alone(settings: Settings) -> bool:
    """No other gesture may take a priority gesture's span, delay it, or crowd it out of the nearest few."""
    return settings.priority and settings.enabled


def needs_bystanders(operator: OperatorOptions, settings: Iterable[Settings]) -> bool:
    return operator.anyone or any(own.anyone for own in settings)
