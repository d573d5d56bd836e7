"""What `mlbench load` finds out about a file."""
