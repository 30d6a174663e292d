"""The compiled loops behind the ops."""
