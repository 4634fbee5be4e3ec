"""Results as blocks of a report or of terminal output. The wording of verdicts and summaries lives here."""
