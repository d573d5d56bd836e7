"""What would give the answer away: identifiers, the target recoded, and copies of rows."""
