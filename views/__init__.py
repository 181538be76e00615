"""Figures, tables and sentences, shared by the pages and the exports."""
