"""Random forests with exact splits."""
