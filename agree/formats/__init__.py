"""A reader for each format of file. `registry` lists them, and `format` says what each must supply."""
