"""The critical-difference diagram: algorithms by mean rank, joined where they are alike."""

import textwrap

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mlbench.report.content.model import RankDiagram
from mlbench.report.plots.charts import INK, bare_axes, colour
from mlbench.wording import printable

_LINE_INCHES = 0.32
_LINE_LETTERS = 20
_BAR_LINES = 0.4


def draw_ranks(diagram: RankDiagram) -> Figure:
    """The better half is named on the left, and the rest on the right."""
    count = len(diagram.ranks)
    left, top = (count + 1) // 2, _BAR_LINES * len(diagram.alike) + 0.8
    height = 0.7 + _LINE_INCHES * (top + left)
    figure = Figure(figsize=(5.6, height), dpi=150, layout="constrained")
    axes, margin = bare_axes(figure), 0.06 * (count - 1)
    for place, (name, rank) in enumerate(diagram.ranks):
        is_left = place < left
        y, end = (
            top + (place if is_left else count - 1 - place),
            1 - margin if is_left else count + margin,
        )
        axes.plot([rank, rank, end], [0, y, y], color=INK, linewidth=0.8, clip_on=False)
        axes.annotate(
            textwrap.fill(f"{printable(name)} ({rank:.2f})", _LINE_LETTERS, max_lines=2),
            (end, y),
            (-3 if is_left else 3, 0),
            textcoords="offset points",
            annotation_clip=False,
            ha="right" if is_left else "left",
            va="center",
            color=INK,
            size=9,
            parse_math=False,
        )
    for at, alike in enumerate(diagram.alike, 1):
        ends = [diagram.ranks[alike[0]][1], diagram.ranks[alike[-1]][1]]
        axes.plot(ends, [at * _BAR_LINES] * 2, color=colour(0), linewidth=4, solid_capstyle="round")
    axes.set(xlim=(1 - margin, count + margin), ylim=(top + left - 0.5, 0), yticks=[])
    axes.spines["top"].set(visible=True, color=INK, bounds=(1, count))
    axes.xaxis.set(ticks_position="top", label_position="top")
    ticks = MaxNLocator(8, integer=True).tick_values(1, count)
    axes.set_xticks([tick for tick in ticks if 1 <= tick <= count])
    axes.tick_params(length=3, color=INK)
    axes.set_xlabel(f"mean rank by {printable(diagram.title)}", color=INK, parse_math=False)
    return figure
