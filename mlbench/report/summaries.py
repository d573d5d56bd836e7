"""The small tables under the main one, which every format draws: ranks, growth, best on best."""

from dataclasses import dataclass

from mlbench.report import figures
from mlbench.report.advice import Names
from mlbench.results.analysis.best_vs_best import best_against_best
from mlbench.results.analysis.ranks import mean_ranks
from mlbench.results.analysis.scaling import Axis, curves
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import Result


@dataclass(frozen=True)
class Summary:
    """`aligns` has a `<` or `>` for each heading. A line of one cell heads the lines below it."""

    title: str
    headings: list[str]
    aligns: str
    lines: list[list[str]]


def summaries(result: Result) -> list[Summary]:
    found = [*_ranks(result), _growth(result, "rows"), _growth(result, "threads"), _best(result)]
    return [summary for summary in found if summary.lines]


def _ranks(result: Result) -> list[Summary]:
    names = Names(result)
    return [
        Summary(
            f"Mean ranks over {league[0].datasets} datasets (1 is best; unfinished ranks last)",
            ["algorithm", figures.METRIC_NAMES[league[0].case.metric], "time", "finished"],
            "<>>>",
            [
                [names.of(one.case), _rank(one.by_score), _rank(one.by_time), f"{one.finished}"]
                for one in league
            ],
        )
        for league in mean_ranks(result)
    ]


def _rank(rank: float | None) -> str:
    return "" if rank is None else f"{rank:.2f}"


def _growth(result: Result, axis: Axis) -> Summary:
    lines, context = [], None
    for curve in curves(result, axis):
        if curve.context != context:
            lines.append([context := curve.context])
        exponents = [curve.exponent("fit"), curve.exponent("predict")]
        ends = [f"{getattr(case, axis):,}" for case in (curve.cases[0], curve.cases[-1])]
        shown = ["" if exponent is None else f"{exponent:.2f}" for exponent in exponents]
        lines.append([curve.cases[0].title, "–".join(ends), *shown])
    meaning = "1 is linear" if axis == "rows" else "-1 is perfect"
    title = f"Growth exponent: time goes as {axis} to this power ({meaning})"
    return Summary(title, ["algorithm", axis, "fit", "predict"], "<>>>", lines)


def _best(result: Result) -> Summary:
    lines = []
    for match in best_against_best(result):
        ours, peer = (
            figures.duration(median_time(case, match.phase) or 0)
            for case in (match.ours, match.peer)
        )
        speedup = f"{figures.speedup(match.speedup)} {figures.bracketed(match.speedup)}".strip()
        lines += [
            [f"{match.ours.experiment} ({'fit' if match.phase == 'fit' else 'fit + predict'})"],
            [match.ours.label, ours, f"{match.peer.library} {match.peer.label}", peer, speedup],
        ]
    title = "The same answer: our best variant against the fastest peer of any variant"
    return Summary(title, ["ours", "time", "peer", "time", "speed-up"], "<><><", lines)
