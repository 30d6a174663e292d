"""What every other package builds on: samples, boxes, random numbers, codecs and errors."""
