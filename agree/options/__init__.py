"""Which options there are, which call takes which, and how their values are loaded and validated."""
