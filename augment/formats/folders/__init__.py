"""Image files, whose folders may name splits and classes."""
