"""Measuring engines and patterns on labelled cases."""
