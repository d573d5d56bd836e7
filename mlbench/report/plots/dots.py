"""A dot plot: each row has a line and a name of its own, so no dot hides another."""

import textwrap

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mlbench.report.content.model import DotPlot
from mlbench.report.plots.charts import INK, bare_axes, colour, drawable, label_axis
from mlbench.wording import printable

_MARKERS = "osD^v"
_LINE_LETTERS = 26
_SPREAD = 0.6  # of the space between two rows, over which the series of one are set apart


def draw_dots(plot: DotPlot) -> Figure:
    names = [textwrap.fill(printable(name), _LINE_LETTERS, max_lines=2) for name in plot.rows]
    row_inches = 0.36 if len(plot.series) > 2 or any("\n" in name for name in names) else 0.26
    figure = Figure(figsize=(5.2, 0.9 + row_inches * len(names)), dpi=150, layout="constrained")
    axes = bare_axes(figure)
    styles = {
        name: {"color": colour(at), "marker": _MARKERS[at % len(_MARKERS)], "markersize": 4.5}
        for at, name in enumerate(plot.series)
    }
    for dot in plot.dots:
        beside = [other.series for other in plot.dots if other.row == dot.row]
        y = dot.row + _SPREAD * ((beside.index(dot.series) + 0.5) / len(beside) - 0.5)
        style = styles[dot.series]
        if dot.interval:
            axes.plot(drawable(plot.x, dot.interval), [y, y], color=style["color"], linewidth=1)
        axes.plot(drawable(plot.x, [dot.value]), [y], **style)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=INK, alpha=0.08, linewidth=0)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    label_axis(axes.xaxis, plot.x)
    axes.grid(axis="x", color=INK, alpha=0.25)
    keys = [Line2D([], [], linestyle="", **style) for style in styles.values()]  # type: ignore[arg-type]
    titles = list(map(printable, styles))
    legend = figure.legend(keys, titles, loc="outside upper right", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set(parse_math=False, color=INK)
    return figure
