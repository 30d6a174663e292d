"""Tables that name pictures and have no class column."""
