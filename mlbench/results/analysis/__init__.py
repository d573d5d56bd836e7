"""What a result says: times, ties, speed-ups, ranks and the recommendation."""
