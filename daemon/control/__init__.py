"""Everything that a request passes through. What may be slow or large happens outside the supervisor."""
