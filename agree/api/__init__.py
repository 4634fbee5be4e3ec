"""The public functions and classes. `agree/__init__.py` lists them."""
