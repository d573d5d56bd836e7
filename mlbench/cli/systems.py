"""Which systems a command works on."""

import sys

from mlbench.errors import InputError


def require_unix(command: str) -> None:
    """Workers are paused and ended by signals to their process groups, which Windows lacks."""
    if sys.platform == "win32":
        raise InputError(
            f"`mlbench {command}` needs Linux or macOS. On Windows, run it under WSL. "
            "`load`, `convert`, `report`, `compare` and the estimators work here."
        )
