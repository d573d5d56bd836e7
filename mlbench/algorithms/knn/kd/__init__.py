"""The k-d tree: building it, searching it, and its estimator."""
