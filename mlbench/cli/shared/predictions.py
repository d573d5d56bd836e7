"""`run --predictions`: refuse a bad file before the run, and write a good one after it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from mlbench.errors import InputError
from mlbench.wording import printable

if TYPE_CHECKING:
    from mlbench.runner.run import Run


def check_predictions(path: Path, resumes: bool) -> None:
    from mlbench.runner.predictions.files import check_place

    if resumes:
        raise InputError(
            "--predictions does not go with --resume: a result does not hold the predictions of "
            "its samples. Leave out one of the two."
        )
    check_place(path)


def save_predictions(running: Run, path: Path) -> None:
    from mlbench.runner.predictions.files import write_predictions
    from mlbench.runner.predictions.table import PredictionTable

    assert running.spool
    assert running.result
    table = PredictionTable(running.spool, running.result)
    write_predictions(table.schema, table.batches(), path)
    print(f"Saved {printable(str(path))}", file=sys.stderr)
