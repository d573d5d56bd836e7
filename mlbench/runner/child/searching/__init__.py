"""What a worker does for a tuned row: inner folds, the blend, and explaining the winner."""
