"""A figure as a file, or as part of a page. The same figure always gives the same bytes."""

import base64
import io
from typing import BinaryIO

import matplotlib.style
from markupsafe import Markup

from mlbench.report.content.model import Chart, RegionMaps
from mlbench.report.plots.charts import INK, draw_chart
from mlbench.report.plots.regions import draw_regions

_SVG_TEXT_AND_IDS = {"svg.fonttype": "none", "svg.hashsalt": "mlbench"}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def save(panel: Chart | RegionMaps, file: BinaryIO, format: str, stands_alone: bool = True) -> None:
    # The reset keeps out the user's matplotlibrc, which could send names through TeX.
    with matplotlib.style.context(_SVG_TEXT_AND_IDS, after_reset=True):
        if isinstance(panel, Chart):
            figure = draw_chart(panel, stands_alone)
        else:
            figure = draw_regions(panel)
        metadata = _NO_DATE.get(format)
        figure.savefig(file, format=format, metadata=metadata, transparent=not stands_alone)


def inline_svg(chart: Chart) -> Markup:
    """Its lettering takes the page's colour, which follows dark mode."""
    save(chart, file := io.BytesIO(), "svg", stands_alone=False)
    rest = file.getvalue().decode().partition("<svg")[2].replace(INK, "currentColor")
    opening = Markup('<svg role="img" aria-label="{} against {}"')
    return opening.format(chart.y.label, chart.x.label) + Markup(rest)


def inline_png(maps: RegionMaps) -> str:
    save(maps, file := io.BytesIO(), "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
