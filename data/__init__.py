"""What things are and where they live."""
