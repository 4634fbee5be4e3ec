"""Dependency trees: CoNLL-U, CoNLL-X and Malt-TAB."""
