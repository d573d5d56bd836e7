"""Where a sample runs: a worker process here, or one on a Dask cluster."""
