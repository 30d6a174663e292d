"""Finding what is wrong with a dataset, and mending it."""
