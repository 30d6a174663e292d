"""The features of a record, each of which opens in full."""
