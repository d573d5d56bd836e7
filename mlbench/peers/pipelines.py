"""See through a scikit-learn `Pipeline` to the step that makes its predictions."""

from typing import Any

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
    if not isinstance(model, Pipeline):
        return None
    step, last = model.steps[-1]
    inner = fit_keyword(last, name)
    return inner and f"{step}__{inner}"
