"""Writing augmented shards: the job, its plan, the records, and where they go."""
