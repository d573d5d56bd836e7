"""The scores that a model can be judged by."""
