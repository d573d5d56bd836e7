"""The config that suits one data file."""
