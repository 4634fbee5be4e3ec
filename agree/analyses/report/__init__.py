"""Everything that a report shows, gathered from the other analyses."""
