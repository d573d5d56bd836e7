"""Smooth losses of a linear model, and the solvers that use their curvature."""
