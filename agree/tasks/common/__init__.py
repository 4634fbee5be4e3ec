"""What all tasks share, and what the analyses may ask of one."""
