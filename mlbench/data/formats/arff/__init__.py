"""ARFF, as Weka reads it."""
