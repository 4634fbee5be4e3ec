"""Spans of text or time."""
