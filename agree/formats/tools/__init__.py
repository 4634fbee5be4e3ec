"""Annotation tools' exports, and other formats of spans."""
