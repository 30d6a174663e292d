"""What the formats share that keep many records in one file: WebDataset, Parquet, idx and NumPy."""
