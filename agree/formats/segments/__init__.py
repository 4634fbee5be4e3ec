"""Readers of segmentations, whose rows are stretches of documents."""
