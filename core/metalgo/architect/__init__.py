"""Choosing, storing and redeploying systems."""
