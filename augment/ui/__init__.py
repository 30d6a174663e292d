"""The Streamlit app. Imports run from `pages` through `components` and `state` to `server`."""
