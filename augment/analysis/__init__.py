"""What a pipeline does to a dataset, in numbers and figures."""
