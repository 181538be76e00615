"""Controls and state that several pages use."""
