"""What things are and where they live."""

VERSION = "0.1.0"
