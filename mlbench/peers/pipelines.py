"""See through a scikit-learn `Pipeline` to the step that makes its predictions."""

from typing import Any

from sklearn.base import RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter


def is_pipeline_class(source: Any) -> bool:
    return isinstance(source, type) and issubclass(source, Pipeline)


def final_step(model: Any) -> Any:
    """Any other model is its own."""
    return final_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def fit_keyword(model: Any, name: str) -> str | None:
    """The keyword by which `model.fit` gets `name` to its final step, if that takes it."""
    if has_fit_parameter(model, name):
        return name if name != "sample_weight" or getattr(model, "takes_weights", True) else None
    if name == "sample_weight" and _is_regressor_of_regressors(model):
        parts = [*model.named_estimators.values(), getattr(model, "final_estimator", None)]
        takes = all(part in (None, "drop") or has_fit_parameter(part, name) for part in parts)
        return name if takes else None
    if not isinstance(model, Pipeline):
        return None
    step, last = model.steps[-1]
    inner = fit_keyword(last, name)
    return inner and f"{step}__{inner}"


def _is_regressor_of_regressors(model: Any) -> bool:
    """scikit-learn's voting and stacking pass on weights that their `fit` does not name."""
    return isinstance(model, RegressorMixin) and hasattr(type(model), "named_estimators")
