"""Long work in a child process: one request goes in, and events come out, as JSON. Each kind of job has one file."""
