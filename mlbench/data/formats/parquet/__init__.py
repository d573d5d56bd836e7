"""Parquet files."""

import os
from pathlib import Path


def is_parquet_folder(path: str | os.PathLike[str]) -> bool:
    """Whether it holds Parquet files itself, or in partitions such as `year=2024`."""
    folder = Path(os.path.expanduser(path))
    if path == "-" or not os.path.isdir(folder):
        return False
    return any(folder.glob("*.parquet")) or any(folder.glob("*=*/**/*.parquet"))
