"""Reading the pipelines of other libraries. Each library has one file, and none of them is imported."""
