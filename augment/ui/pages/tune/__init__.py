"""The Tune page, with one file for each tab."""
