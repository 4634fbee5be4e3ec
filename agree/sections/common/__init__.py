"""Wording that the report and the terminal share."""
