"""Figures, drawn by matplotlib. It is slow to import, so import these only to draw one."""
