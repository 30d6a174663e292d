"""The steps of writing an Example: its schema, its conversion from another format, and its features."""
