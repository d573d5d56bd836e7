"""What would give the answer away: identifiers, and the target recoded."""
