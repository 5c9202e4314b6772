"""From the pipelines' candidates to events. Pure, and without a clock. docs/architecture.md has its rules."""
