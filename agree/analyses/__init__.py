"""Analyses of a study. Each is written once, for every task."""
