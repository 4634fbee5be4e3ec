"""Dependency trees: each word's head and relation."""
