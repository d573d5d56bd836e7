"""What a model is asked to do: classify or cluster."""
