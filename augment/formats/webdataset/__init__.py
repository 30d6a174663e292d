"""WebDataset: tar shards in which the files of one record share a name."""
