"""Sequential minimal optimisation of one RBF machine's dual."""
