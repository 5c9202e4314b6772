"""The `hands` pipeline: gestures of the fingers and of the hand's path, from hand landmarks."""
