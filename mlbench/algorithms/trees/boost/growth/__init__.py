"""Growing one sequence of trees, in one thread or several."""
