"""Lines on two axes, and the look that all the plots share."""

from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from mlbench.report.content.model import Chart, ChartAxis, Series
from mlbench.wording import printable

# Okabe and Ito's colours, which most colour-blind readers can tell apart, then three more.
PALETTE = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #7a5195 #8c6d31 #777777".split()  # noqa: SIM905
INK = "#59636e"
_LOG_RANGE = 1e-12, 1e100


def colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def bare_axes(figure: Figure) -> Any:
    axes = figure.subplots()
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0, labelcolor=INK)
    return axes


def draw_chart(chart: Chart, stands_alone: bool = True) -> Figure:
    """One that does not stand alone is small, and leaves its title and legend to the page."""
    figure = Figure(figsize=(8, 4.5) if stands_alone else (5, 3.5), dpi=150, layout="constrained")
    axes = bare_axes(figure)
    for at, series in enumerate(chart.series):
        _draw_series(axes, chart, series, layer=3 + 1 / (1 + at))  # the first is on top
    label_axis(axes.xaxis, chart.x)
    label_axis(axes.yaxis, chart.y)
    axes.grid(color=INK, alpha=0.25)
    if stands_alone:
        axes.set_title(printable(chart.title), parse_math=False)
        for text in figure.legend(loc="outside lower center", ncols=2, frameon=False).get_texts():
            text.set_parse_math(False)
    return figure


def _draw_series(axes: Any, chart: Chart, series: Series, layer: float) -> None:
    x, y = map(drawable, (chart.x, chart.y), zip(*series.points))
    style = {"color": colour(series.colour), "zorder": layer}
    marks: dict[str, Any] = {"marker": "o", "markersize": 3}
    if series.end_marker:
        marks = {"marker": series.end_marker, "markevery": [-1]}
    line = "--" if series.is_dashed else "-"
    if series.is_scatter:
        line, marks = "o", {"alpha": 0.5, "markeredgewidth": 0, "markersize": 4}
    axes.plot(x, y, line, label=printable(series.name), **style | marks)


def drawable(axis: ChartAxis, values: Iterable[float]) -> list[float]:
    """Zero has no logarithm, and ticks beyond a huge value would overflow."""
    least, most = _LOG_RANGE
    return [min(max(value, least), most) if axis.is_log else value for value in values]


def label_axis(axis: Any, shown: ChartAxis) -> None:
    axis.axes.set(**{f"{axis.axis_name}scale": "log" if shown.is_log else "linear"})
    axis.set_minor_locator(NullLocator())
    axis.set_label_text(printable(shown.label), color=INK, parse_math=False)
    if shown.is_log:
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,), numticks=7))
    else:  # long figures leave room for only a few
        longest = max(map(len, map(shown.format, axis.get_majorticklocs())), default=1)
        axis.set_major_locator(MaxNLocator(max(2, min(8, 28 // longest)), steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(lambda value, _: shown.format(value))
