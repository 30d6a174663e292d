"""The Streamlit app. `screens` has one file for each page, and `browser` the code that runs there."""
