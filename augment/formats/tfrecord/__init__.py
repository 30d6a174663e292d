"""TFRecord files, known by their content."""
