"""The dashboard, in Chromium against a real server."""
