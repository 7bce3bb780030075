"""Decision rules over arrays."""
