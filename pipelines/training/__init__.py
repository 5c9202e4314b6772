"""Generated movements, and the scripts that make the shipped weights from them."""
