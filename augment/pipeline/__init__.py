"""Pipelines: their config, their plans, running them, and the same again as TensorFlow code."""
