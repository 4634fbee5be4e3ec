class StorageError(Exception):
    """The database can't be used. The message says why, and never holds a password."""
