"""Takes a plan's samples. Only `worker.py` and `child/` run outside the user's own process."""
