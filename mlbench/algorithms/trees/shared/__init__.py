"""What any tree learner can use: sorted or ranked columns to fit on, packed nodes to predict."""
