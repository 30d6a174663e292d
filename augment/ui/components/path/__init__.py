"""The field in which the path of a source is typed."""
