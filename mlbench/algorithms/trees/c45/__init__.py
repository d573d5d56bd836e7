"""C4.5, by the rules of Weka's J48."""
