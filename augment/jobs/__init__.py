"""Long work in a child process: one request in, and events out, as JSON."""
