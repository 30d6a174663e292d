"""Files that are dropped on the page, or chosen in the Open dialog."""
