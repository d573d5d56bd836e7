"""Each reader's memory over time."""

from collections.abc import Sequence
from typing import BinaryIO

from matplotlib.figure import Figure

from mlbench.report.figures import duration, size
from mlbench.results.readers import ReaderRun as Lap
from mlbench.wording import printable

_COLOURS = {
    "mlbench": "#0072b2",
    "liac-arff": "#d55e00",
    "scipy": "#009e73",
    "scikit-learn": "#cc79a7",
}


def plot_memory(laps: Sequence[Lap], title: str, file: BinaryIO, format: str) -> None:
    figure = Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    for lap in (lap for lap in laps if lap.trace):
        if lap.seconds is None:
            outcome = "failed" if lap.status == "failed" else lap.note
        else:
            outcome = f"{duration(lap.seconds)}, peak {size(lap.peak_memory_bytes or 0)}"
        axes.plot(
            [seconds for seconds, _ in lap.trace],
            [memory / 1e6 for _, memory in lap.trace],
            label=f"{lap.reader}: {outcome}",
            color=_COLOURS[lap.reader],
            marker="x" if lap.seconds is None else "o",
            markevery=[-1],
        )
    axes.set_title(f"Memory while loading {printable(title)}", parse_math=False)
    axes.set(xlabel="Seconds", ylabel="Memory above the start (MB)")
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(file, format=format)
