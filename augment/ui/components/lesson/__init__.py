"""One lesson, with its question and its controls."""
