"""What every page is laid out with."""
