import io

import pytest

from mlbench.report.content.model import Chart, ChartAxis, Series
from mlbench.report.plots.saving import save

NAME = r"<b>$\no$ & more"


def saved(format, points=((1, 2), (3, 4))):
    chart = Chart(NAME, ChartAxis(NAME), ChartAxis("y"), [Series(NAME, points, 0)])
    save(chart, file := io.BytesIO(), format)
    return file.getvalue()


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_a_figure_is_the_same_each_time(format):
    assert saved(format) == saved(format)
    assert b"Date" not in saved(format)


def test_names_stay_text():
    assert saved("svg").count(rb"&lt;b&gt;$\no$ &amp; more</text>") == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", [[(0, 0)], [(0, 0), (1, 1)], [(1e-300, 1), (1e300, 1e300)]])
def test_a_logarithmic_axis_takes_any_time(points):
    assert saved("svg", points)
