"""A background job on the page: its progress and its result."""
