"""CSV files with a row for each box, or with a class for each image."""
