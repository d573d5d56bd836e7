"""`mlbench load`: stream through a data file and describe it."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mlbench.cli.plot import plot_format
from mlbench.cli.shared.options import INPUT_HELP, Format, Ignore, Keep, Missing, Target
from mlbench.cli.shared.output import print_content
from mlbench.errors import InputError
from mlbench.wording import printable

if TYPE_CHECKING:
    from mlbench.data.describe.inspection import Inspection
    from mlbench.results.readers import ReaderRun


class _WithoutPandas:
    """pyarrow imports pandas if it can, only to ask whether each argument is one of its types.
    That takes longer than reading a small file."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("`mlbench load` does without pandas", name=name)


def load(
    file: Annotated[str, Argument(metavar="FILE", help=INPUT_HELP)],
    format: Format = None,
    target: Target = None,
    ignore: Ignore = None,
    keep: Keep = None,
    missing: Missing = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead.")] = False,
    compare: Annotated[
        bool, Option("--compare", help="Also time liac-arff, scipy and scikit-learn.")
    ] = False,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="Compare, and draw memory over time: .png, .svg or .pdf."),
    ] = None,
    timeout: Annotated[
        float, Option(metavar="S", min=0, help="Stop a compared reader after this long.")
    ] = 600,
) -> None:
    """Stream through a data file and describe it.

    \b
    mlbench load train.arff
    mlbench load train.svm.gz --compare --plot memory.png
    """
    sys.meta_path.insert(0, _WithoutPandas())
    from mlbench.data.describe.inspection import inspect_file
    from mlbench.data.opening import is_named_part
    from mlbench.data.reader import Hints
    from mlbench.data.streams.atomic import atomic_write
    from mlbench.data.streams.progress import ByteBar
    from mlbench.report.content import data_file

    comparing = compare or plot is not None
    if comparing and (file == "-" or is_named_part(file) or Path(file).is_fifo()):
        raise InputError("readers can be compared only on a file. Make one with `mlbench convert`.")
    options: dict[str, Any] = {"target": target, "missing": missing}
    options |= {"ignore": ignore or [], "keep": keep or []}
    picture_format = plot_format(plot) if plot else ""
    # The plot's file is opened first, so that a wrong path does not waste the comparison.
    with atomic_write(plot) if plot else contextlib.nullcontext() as picture:
        with ByteBar(printable(os.path.basename(file))) as bar:
            inspection = inspect_file(file, format, Hints.of(**options), bar.show)
        runs = _time_readers(inspection, options, timeout) if comparing else []
        if picture:
            from mlbench.report.content.charts import memory_chart
            from mlbench.report.plots.saving import save

            save(memory_chart(runs, os.path.basename(file)), picture, picture_format)
    if as_json:
        print(json.dumps(data_file.as_record(inspection, runs), indent=2))
        return
    readers = data_file.describe_readers(runs, inspection) if runs else ()
    print_content([data_file.describe_file(inspection), *readers])
    if plot:
        print(f"Drew {printable(str(plot))}")


def _time_readers(
    inspection: Inspection, options: dict[str, Any], timeout: float
) -> list[ReaderRun]:
    from rich.console import Console

    from mlbench.runner.reader_comparison import PEER_READERS, time_reader

    job = options | {
        "path": os.path.expanduser(inspection.file),
        "format": inspection.summary.format,
        "compression": inspection.compression,
        "sparse": inspection.summary.sparse,
    }
    runs, console = [], Console(stderr=True)
    for reader in ("mlbench", *PEER_READERS):
        with console.status(f"Timing {reader}"):
            runs.append(time_reader(reader, job, timeout))
    return runs
