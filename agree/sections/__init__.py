"""Results as blocks of a report or of terminal output. The wording lives here."""
