"""Recognition. Pure: timestamped observations in, candidates and events out."""
