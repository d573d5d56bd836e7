"""Pictures as files: `--plot`, which `run` and `report` share, and `--figures`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mlbench.errors import InputError
from mlbench.wording import counted, printable

if TYPE_CHECKING:
    from mlbench.results.record import Result

Plot = Annotated[
    Path | None,
    Option(metavar="FILE", help="For 2-D data, draw each model's regions: .png, .svg or .pdf."),
]


def plot_format(plot: Path) -> str:
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("a plot's name must end in .png, .svg or .pdf.", plot)
    if not plot.parent.is_dir():
        raise InputError("there is no such folder for the plot.", plot.parent)
    return plot.suffix[1:].lower()


def draw_regions(result: Result, plot: Path) -> None:
    from mlbench.data.streams.atomic import atomic_write
    from mlbench.report.content.model import RegionMaps
    from mlbench.report.plots.saving import save

    if not any(dataset.scatter for dataset in result.datasets):
        raise InputError(
            "--plot needs data with exactly two columns, both numeric, and no quantity to predict."
        )
    if not (mapped := [case for case in result.rows if case.regions]):
        raise InputError("--plot has nothing to draw: the run ended before any model was mapped.")
    with atomic_write(plot) as picture:
        save(RegionMaps(mapped, result.datasets), picture, plot_format(plot))
    print(f"Drew {printable(str(plot))}", file=sys.stderr)


def draw_figures(result: Result, folder: Path) -> None:
    from mlbench.data.streams.atomic import atomic_write
    from mlbench.report.content.assembly import assemble
    from mlbench.report.content.model import Figure
    from mlbench.report.plots.saving import save

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made a folder: {error.strerror}.", folder) from None
    names: list[str] = []
    for figure in (part for part in assemble(result, in_full=True) if isinstance(part, Figure)):
        for panel in figure.panels:
            name = re.sub(r"\W+", "-", f"{figure.heading} {panel.title}".lower()).strip("-")[:60]
            names.append(name)
            copy = f".{names.count(name)}" * (names.count(name) > 1)
            with atomic_write(folder / f"{name}{copy}.pdf") as file:
                save(panel, file, "pdf")
    print(f"Drew {counted(len(names), 'figure')} in {printable(str(folder))}", file=sys.stderr)
