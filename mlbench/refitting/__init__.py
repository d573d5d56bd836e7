"""A result file as a recipe: fit one of its rows again, and predict new rows with it."""
