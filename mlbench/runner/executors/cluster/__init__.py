"""Spread a run over a Dask cluster. Each host takes its samples as a local run does."""
