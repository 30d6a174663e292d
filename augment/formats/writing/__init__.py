"""What the writers of YOLO, COCO, folders, WebDataset and Parquet share."""
