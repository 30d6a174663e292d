# The augmentation settings of an Ultralytics run. A real args.yaml has many more keys, which are passed over.
task: detect
imgsz: 640
close_mosaic: 10
degrees: 10.0
translate: 0.1
scale: 0.9
fliplr: 0.5
mosaic: 1.0
mixup: 0.1
erasing: 0.4
