"""Getting each kind of value out of an Example's features, and back into them."""
