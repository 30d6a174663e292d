"""Parquet, as Hugging Face writes it."""
