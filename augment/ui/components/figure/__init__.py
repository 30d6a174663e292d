"""A picture with its annotations."""
