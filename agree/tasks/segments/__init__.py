"""Segmentations of a text or a recording: where coders put boundaries."""
