"""`Pipeline.transform()`: a pipeline called as a training script calls a `Compose`."""
