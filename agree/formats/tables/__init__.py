"""CSV, spreadsheets and JSON Lines."""
