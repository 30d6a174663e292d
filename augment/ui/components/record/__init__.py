"""One record on Browse: its picture, and its objects as a table."""
