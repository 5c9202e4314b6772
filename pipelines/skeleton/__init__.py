"""The `skeleton` pipeline: gestures of the arms, legs and trunk, from body joints."""
