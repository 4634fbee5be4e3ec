"""The tables that agree writes and later reads again."""
