"""KITTI's object labels."""
