"""Readers of segmentations, whose rows are the segments, pauses or tokens of documents."""
