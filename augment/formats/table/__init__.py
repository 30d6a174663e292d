"""A plain CSV table, as records with no image."""
