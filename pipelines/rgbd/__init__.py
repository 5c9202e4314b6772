"""The `alstf` and `voting` pipelines: motions in colour and depth, with no skeleton."""
