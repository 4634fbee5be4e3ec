"""How well the coders agree, and what that figure means."""
