"""YOLO: one text file for each image, with a class number and fractions on each line."""
