"""Streamlit pages. They sit in subfolders, since Streamlit runs any pages/*.py on its own."""
