"""What things are and where they live."""

VERSION = "0.4.0"
