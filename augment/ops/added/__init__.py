"""Ops whose code is not Augscope's: a user's own, and those of Albumentations. They change only pixels."""
