"""Figures: the frontier, scaling curves, solvers' traces, decision regions and readers' memory."""

from collections import defaultdict

from mlbench.algorithms.registry import promise_of
from mlbench.metrics.registry import six_digits
from mlbench.report import numbers
from mlbench.report.content.advice import Names
from mlbench.report.content.data_file import outcome
from mlbench.report.content.model import Chart, ChartAxis, Figure, RegionMaps, Series
from mlbench.results.analysis.recommendation import contests, frontier, scored, total_seconds
from mlbench.results.analysis.scaling import curves
from mlbench.results.analysis.timing import times
from mlbench.results.readers import ReaderRun
from mlbench.results.record import CaseResult, Result

_LEAST_GAP = 1e-7
_FRONTIER = (
    "Blue points are the frontier: nothing else is both faster and better. Bars span the repeats."
)
_SCALING = "Both axes are logarithmic, so a line's slope is its growth exponent."
_TRACES = (
    "Each point is a fresh fit, stopped after 1, 2, 4… iterations, apart from the timed samples. "
    "The floor of the chart is the lowest objective that was reached."
)


def figures(result: Result) -> list[Figure]:
    supervised = [scored(cases) for cases in contests(result) if cases[0].task_entry.is_supervised]
    frontiers = [_frontier(cases, Names(result)) for cases in supervised if cases]
    maps = RegionMaps([case for case in result.rows if case.regions], result.datasets)
    return [
        Figure("Time against error", _FRONTIER, frontiers),
        Figure("Scaling", _SCALING, _scaling_curves(result)),
        Figure("Objective against time", _TRACES, _traces(result)),
        Figure("Decision regions", "", [maps] if maps.cases else []),
    ]


def _time(seconds: float) -> str:
    return f"{seconds * 1e3:g}ms" if seconds < 1 else f"{seconds:g}s"


def _frontier(cases: list[CaseResult], names: Names) -> Chart:
    best = frontier(cases)
    series = []
    for number, case in enumerate(sorted(cases, key=total_seconds), 1):
        seconds, point = times(case, "total"), (total_seconds(case), case.shown_score or 0)
        name = f"{names.of(case)}: {numbers.score(case)}, {numbers.duration(point[0])}"
        colour = 0 if any(case is one for one in best) else -1
        span = min(seconds), max(seconds)
        series.append(Series(name, [point], colour, badge=str(number), span=span))
    stairs = [(total_seconds(case), case.shown_score or 0) for case in best]
    y = ChartAxis(cases[0].metric_entry.title, is_log=False)
    return Chart(cases[0].dataset, ChartAxis("fit + predict", _time), y, series, stairs)


def _lines(drawn: list[tuple[CaseResult, str, list[tuple[float, float]]]]) -> list[Series]:
    """A colour a variant; peers are dashed."""
    return [
        Series(case.title + note, points, at, case.library != "mlbench")
        for at, (case, note, points) in enumerate(drawn)
    ]


def _scaling_curves(result: Result) -> list[Chart]:
    groups = defaultdict(list)
    for curve in [*curves(result, "rows"), *curves(result, "threads")]:
        for phase in ("fit", "predict"):
            if (exponent := curve.exponent(phase)) is not None:
                points = [(float(size), seconds) for size, seconds in curve.points(phase)]
                line = curve.cases[0], f": exponent {exponent:.2f}", points
                groups[curve.context, curve.axis, phase].append(line)
    return [
        Chart(f"{name}: {phase}", ChartAxis(axis), ChartAxis(f"{phase} time", _time), _lines(lines))
        for (name, axis, phase), lines in groups.items()
    ]


def _traces(result: Result) -> list[Chart]:
    """A chart holds only solvers of one problem, so that their objectives can be compared."""
    groups = defaultdict(list)
    for case in result.rows:
        if case.trace:
            family = "k-means" if promise_of(case.algorithm) == "clusters" else case.algorithm
            problem = [case.params.get(key) for key in ("n_clusters", "alpha", "C")]
            groups[case.experiment, family, repr(problem)].append(case)
    return [_trace(f"{name}: {family}", cases) for (name, family, _), cases in groups.items()]


def _trace(title: str, cases: list[CaseResult]) -> Chart:
    lowest = min(point.objective for case in cases for point in case.trace or [])

    def gap(objective: float) -> float:
        return max((objective - lowest) / (abs(lowest) or 1), _LEAST_GAP)

    lines = [
        (case, "", [(point.seconds, gap(point.objective)) for point in case.trace or []])
        for case in cases
    ]
    y = ChartAxis(f"objective above {six_digits(lowest)}, relative")
    return Chart(title, ChartAxis("fit time", _time), y, _lines(lines))


def memory_chart(runs: list[ReaderRun], file: str) -> Chart:
    series = []
    for at, run in enumerate(runs):
        if points := [(seconds, memory / 1e6) for seconds, memory in run.trace]:
            marker = "x" if run.seconds is None else "o"
            series.append(Series(f"{run.reader}: {outcome(run)}", points, at, end_marker=marker))
    y = ChartAxis("Memory above the start (MB)", is_log=False)
    return Chart(f"Memory while loading {file}", ChartAxis("Seconds", is_log=False), y, series)
