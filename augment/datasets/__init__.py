"""An opened source: its records by number, its splits and classes, and the boxes that a user edited."""
