"""Penalised least squares: ridge and the elastic net."""
