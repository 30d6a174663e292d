"""Telling the image files of a source apart: pictures, the masks and layers that lie on them, and previews."""
