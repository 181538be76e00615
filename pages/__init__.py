"""Streamlit pages: widgets and layout, with no SQL and no statistics."""
