"""A pipeline, and a reader for its source, as a module that imports only TensorFlow."""
