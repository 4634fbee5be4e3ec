"""A small document model and its renderers. Nothing here computes a result, and all text stays text."""
