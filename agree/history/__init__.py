"""Which judgment counts, when work is repeated, edited or corrected."""
