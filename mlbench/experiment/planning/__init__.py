"""From a config to the cases that will run."""
