"""Each model's decision regions on 2-D data: hue is the class, and depth its probability."""

import itertools
import textwrap
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from mlbench.report import numbers
from mlbench.report.content.model import RegionMaps
from mlbench.report.naming import case_title, given_name
from mlbench.report.plots.charts import PALETTE
from mlbench.results import packing
from mlbench.results.record import CaseResult, DatasetRecord
from mlbench.wording import printable

_MOST_ACROSS = 5
_MOST_PANELS = 60
_PANEL_INCHES = 2.6
_COLOURS = to_rgba_array(PALETTE)[:, :3]
_KEY = "Colour: the predicted class. Deeper: more probable. Flat: the model gives no probabilities."


def draw_regions(maps: RegionMaps) -> Figure:
    by_experiment = itertools.groupby(maps.cases[:_MOST_PANELS], lambda case: case.experiment)
    experiments = [list(cases) for _, cases in by_experiment]
    across = min(_MOST_ACROSS, max(map(len, experiments)))
    heights = [-(-len(cases) // across) for cases in experiments]
    size = _PANEL_INCHES * max(across, 2.5), (_PANEL_INCHES + 0.6) * sum(heights) + 0.3
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    bands = figure.subfigures(len(experiments), squeeze=False, height_ratios=heights)[:, 0]
    datasets = {dataset.name: dataset for dataset in maps.datasets}
    for band, cases, height in zip(bands, experiments, heights):
        band.suptitle(
            printable(given_name(cases[0]) and cases[0].experiment), weight="bold", parse_math=False
        )
        panels = band.subplots(height, across, squeeze=False).ravel()
        for axes, case in zip(panels, cases):
            _draw(axes, case, datasets[case.dataset])
        for axes in panels[len(cases) :]:
            axes.set_visible(False)
    omitted = f" Only the first {_MOST_PANELS} are drawn." * (len(maps.cases) > _MOST_PANELS)
    figure.supxlabel(_KEY + omitted, size=8)
    return figure


def _draw(axes: Any, case: CaseResult, dataset: DatasetRecord) -> None:
    assert case.regions
    assert dataset.scatter
    classes, extent = packing.unpack_map(case.regions.classes), dataset.scatter.extent
    depth = np.full(classes.shape, 0.4)
    if case.regions.confidence:
        chance = 1 / max(dataset.classes or 2, 2)
        confidence = packing.unpack_map(case.regions.confidence) / packing.CERTAIN
        depth = 0.06 + 0.64 * np.clip((confidence - chance) / (1 - chance), 0, 1)
    image = 1 - depth[..., None] * (1 - _COLOURS[classes % len(_COLOURS)])
    axes.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="antialiased")
    x, y, labels = np.array(dataset.scatter.points).T
    colours = (
        _COLOURS[labels.astype(int) % len(_COLOURS)] if case.task_entry.has_classes else "#333"
    )
    axes.scatter(x, y, s=2, c=colours, linewidths=0)
    title = textwrap.fill(printable(case_title(case)), 34, max_lines=2)
    score = f"{case.metric_entry.title} {numbers.score(case)}"
    axes.set_title(f"{title}\n{score}", size=9, parse_math=False)
    axes.set(xlim=extent[:2], ylim=extent[2:], box_aspect=1)
    axes.tick_params(labelsize=7)
