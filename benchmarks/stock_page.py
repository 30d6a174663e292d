"""The peer: the same pipeline behind a stock slider and image, with Streamlit's default settings."""

import streamlit as st

import augment
from augment.core.codecs import encode_jpeg
from augment.core.pixels import as_uint8

sample = st.cache_resource(lambda: augment.open_dataset("sample:photos")[0])()
config = augment.Pipeline.load("inception").to_config()
config["steps"].insert(-1, {"op": "brightness", "delta": st.slider("Brightness", -0.5, 0.5, 0.0, 0.001)})
st.image(encode_jpeg(as_uint8(augment.Pipeline.from_config(config)(sample).image), 90))
