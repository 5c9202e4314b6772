"""Reading and writing recorded pictures."""
