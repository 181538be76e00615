"""What Streamcut can be asked to do. The Python interface, the commands and the pages call it."""
