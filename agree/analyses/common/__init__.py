"""What all analyses share: choosing rounds and coders, estimating a measure, and collecting results."""
