"""How each coder works, and who is out of line."""
