"""TFRecord files of `Example`s. No other package knows an `Example`."""
