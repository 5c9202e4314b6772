"""Our own trained weights, beside the code that trains them."""
