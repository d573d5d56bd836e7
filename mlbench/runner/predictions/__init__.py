"""`--predictions`: gather what workers predicted, and write it as one table."""
