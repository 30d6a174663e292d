"""What lies around Streamlit: starting it, the guard, visitors, and the app's own routes."""
