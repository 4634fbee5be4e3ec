"""The spans task: coders mark and label stretches of a text or a recording."""
