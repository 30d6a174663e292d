"""A source with a pipeline, drawn anew in each epoch: as tf.data code, or as a PyTorch dataset."""
