"""`--resume`: what an earlier result already holds need not run again."""
