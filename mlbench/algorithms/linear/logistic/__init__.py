"""Logistic regression, by three solvers."""
