"""From a dataset to the rows that a model is given."""
