"""Times two commits in turn."""
