"""`mlbench predict`: use a row of a result on new data."""

import contextlib
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mlbench.cli.shared.options import Format, Missing
from mlbench.wording import counted, printable, with_and

if TYPE_CHECKING:
    from mlbench.refitting.model import RefittedModel

_ROW_HELP = "The row's title or label. Default: the most accurate."


def predict(
    result: Annotated[Path, Argument(metavar="RESULT.json", help="A file that `run` saved.")],
    file: Annotated[str, Argument(metavar="FILE", help="The rows to predict, or - for stdin.")],
    row: Annotated[str | None, Option(metavar="LABEL", help=_ROW_HELP)] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write here instead: .csv or .parquet.")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Where the run's data is, if it has moved.")
    ] = None,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="Where the run's test file is, if it has moved.")
    ] = None,
    format: Format = None,
    missing: Missing = None,
) -> None:
    """Fit a run's best row on all its labelled rows, and predict a new file.

    \b
    mlbench predict results/loans.json new.csv --out predictions.csv
    mlbench predict results/loans.json new.csv --row forest.random
    """
    from mlbench.refitting.fitting import Recipe
    from mlbench.runner.predictions.files import check_apart, check_place, write_predictions

    if out:
        check_place(out)
    with contextlib.redirect_stdout(sys.stderr):  # a model of the user's own may print
        recipe = Recipe(result, row, data, test)
        if out:
            check_apart(out, [result, Path(file), *recipe.files], "--out")
        rows = recipe.columns.read(file, format, missing)  # a faulty file is refused before the fit
        for note in (*rows.notes, *recipe.columns.describe_unseen(rows)):
            _say(note)
        model = recipe.fit()
        source = f" of {with_and([path.name for path in recipe.files])}" if recipe.files else ""
        _say(f"Fitted {model.title} on {counted(model.training_rows, 'row')}{source}.")
        if Path(file).exists() and any(map(Path(file).samefile, recipe.files)):
            _say("It learnt from this file, so it will do worse on new rows than on these.")
        table = _predictions(model, model.encode(rows))
    if out:
        write_predictions(table.schema, table.to_batches(), out)
        _say(f"Saved {out}")
    else:
        _print_csv(table)


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _predictions(model: RefittedModel, X: Any) -> Any:
    import pyarrow as pa

    from mlbench.runner.predictions.table import as_column, probability_columns

    columns = {"prediction": as_column(model.predict_encoded(X))}
    if model.classes_ is not None and model.probabilities_from is not None:
        columns |= probability_columns(as_column(model.classes_), model.predict_proba_encoded(X).T)
    return pa.table(columns)


def _print_csv(table: Any) -> None:
    from mlbench.runner.predictions.files import write_csv

    write_csv(table.schema, table.to_batches(), written := io.BytesIO())
    if sys.stdout.isatty():
        print("\n".join(map(printable, written.getvalue().decode().split("\n"))), end="")
    else:
        sys.stdout.buffer.write(written.getbuffer())
