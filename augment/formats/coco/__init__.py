"""COCO JSON: boxes, polygons, run-length masks and keypoints."""
