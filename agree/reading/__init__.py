"""From files or a data frame to a `Study`."""
