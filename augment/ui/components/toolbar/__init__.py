"""The row that every page starts with."""
