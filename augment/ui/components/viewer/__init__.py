"""The original beside the result."""
