"""Finding the demonstration in a take, recorded or live."""
