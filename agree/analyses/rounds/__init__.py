"""Whether agreement changed between rounds."""
