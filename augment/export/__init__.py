"""Taking a pipeline into training: as shards, as tf.data code, or as a PyTorch dataset."""
