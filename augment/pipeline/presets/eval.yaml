# What test data gets beside the inception recipe: a resize, and nothing random.
version: 1
seed: 0
channels: 3
steps:
  - {op: resize, height: 299, width: 299}
