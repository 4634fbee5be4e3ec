"""Readers: files and data frames in, a `Study` out."""
