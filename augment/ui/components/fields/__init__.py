"""Streamlit's widgets, tied to the workspace."""
