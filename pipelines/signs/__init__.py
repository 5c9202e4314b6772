"""The `signs` pipeline: searching a large vocabulary by the hands' paths and shapes."""
