"""Patterns: engines made of engines."""
