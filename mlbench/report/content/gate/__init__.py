"""What `compare`, `check` and `history` found."""
