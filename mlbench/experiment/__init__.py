"""From a config and its data to the cases and rows of a run."""
