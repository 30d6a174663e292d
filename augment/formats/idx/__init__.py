"""The idx files of MNIST and its kin."""
