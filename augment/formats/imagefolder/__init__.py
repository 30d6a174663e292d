"""Hugging Face's image folders."""
