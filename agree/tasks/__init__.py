"""One folder for each kind of annotation. `registry.py` lists them."""
