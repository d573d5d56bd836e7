"""Gradient-boosted trees. `features/` turns columns into bytes, and `growth/` grows on them."""
