"""Showing samples and pipelines in a notebook, and opening the app from one."""
