"""The `metalgo table` commands."""
