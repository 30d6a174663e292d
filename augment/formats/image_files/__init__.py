"""What all formats share that keep each picture in an image file, with its annotations elsewhere."""
