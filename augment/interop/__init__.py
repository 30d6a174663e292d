"""Other libraries: code for TensorFlow, a dataset for PyTorch, and a stream with the meaning of tf.data."""
