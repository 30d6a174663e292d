"""The Browse page, with one file for each tab."""
