"""Cards in a grid: pictures, plots, or the rows of a list."""
