"""What a guideline change did."""
