"""A campaign folder: a `Study` to and from its database, and the options that it remembers."""
