"""Disagreements, the decisions on them, and the final data set."""
