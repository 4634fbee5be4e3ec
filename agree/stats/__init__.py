"""Intervals, randomization tests and corrections. This layer knows arrays only."""
