"""Figures that others measured, to be shown beside a run and never compared with it."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from mlbench.algorithms.registry import ALGORITHMS
from mlbench.experiment.config.document import read_document
from mlbench.experiment.config.section import Name, Positive, Section
from mlbench.wording import suggestion


class Figures(Section):
    """They apply to the rows of `algorithm` that have all of `params`."""

    algorithm: Name
    params: dict[str, Any] = Field(default_factory=dict)
    fit: Positive | None = None
    predict: Positive | None = None
    error: Annotated[float, Field(ge=0, le=1)] | None = None


class Published(Section):
    credit: Name
    hardware: Name
    columns: dict[str, list[Figures]]

    def find(self, column: str, algorithm: str, params: dict[str, Any]) -> Figures | None:
        for figures in self.columns[column]:
            if figures.algorithm == algorithm and figures.params.items() <= params.items():
                return figures
        return None


def read_published(path: Path) -> Published:
    document = read_document(path)
    published = Published.from_document(document)
    for column, rows in published.columns.items():
        for at, figures in enumerate(rows):
            if ":" not in (name := figures.algorithm) and name not in ALGORITHMS:
                message = f"{name!r} is not an algorithm. {suggestion(name, ALGORITHMS)}"
                raise document.error(("columns", column, at, "algorithm"), message)
    return published
