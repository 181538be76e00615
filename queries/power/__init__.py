"""How likely a study of some size is to be met. docs/planning.md gives the method."""
