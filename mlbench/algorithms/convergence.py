"""The warning of a fit that stopped short of its stopping rule."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning


def warn_if_unconverged(
    model: Any, advice: str = "Scale the columns, or raise max_iter or tol."
) -> None:
    """Call it last in `fit`: the model is then whole even if warnings are errors, and the warning
    points at the line that called `fit`."""
    if not model.converged_:
        message = f"{type(model).__name__} stopped before it converged. {advice}"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
