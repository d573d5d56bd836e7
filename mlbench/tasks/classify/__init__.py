"""Classification: the target is one of a few classes."""
