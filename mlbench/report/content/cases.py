"""Tables for further analysis: a row a case or a fold, with unrounded numbers."""

import json
from typing import Any

from mlbench.experiment.planning.case import OWN_LIBRARIES, Key
from mlbench.metrics.registry import METRIC_NAMES, METRICS
from mlbench.report.content.model import Cell, Table, TableRow, columns
from mlbench.report.content.remarks import best_setting, remarks, search_seconds
from mlbench.results.analysis.accuracy import margin, tied_with_best
from mlbench.results.analysis.speedup import baseline_speedup, speedups
from mlbench.results.analysis.timing import median_time, times
from mlbench.results.record import CaseResult, Result

_NAMES = {"dataset", "experiment", "label", "algorithm", "library"}


def case_table(result: Result) -> Table:
    tied = tied_with_best(result)
    peers = [name for name in result.config.libraries if name not in OWN_LIBRARIES]
    return _table([_line(case, result, tied) | _over(peers, case, result) for case in result.cases])


def fold_table(result: Result) -> Table:
    """A row for each fold of each repeat."""
    lines = []
    for case in result.rows:
        names = case.model_dump(include=_NAMES)
        for at, sample in enumerate(case.whole_repeats if case.measured else ()):
            if sample.fold is None and case.folds:
                continue  # the fit on all rows that warm folds start from
            line = names | sample.model_dump(include={"repeat", "fold", "train_rows", "test_rows"})
            line["fit_seconds"] = case.fit_seconds[at]
            line["predict_seconds"] = case.predict_seconds[at] if case.predict_seconds else None
            lines.append(line | {name: sample.score_by(one) for name, one in METRICS.items()})
    return _table(lines)


def _over(peers: list[str], case: CaseResult, result: Result) -> dict[str, float | None]:
    found = speedups(case, result)
    ratios = {
        f"{phase}_speedup_over_{peer}": getattr(found.get(peer), phase, None)
        for peer in peers
        for phase in ("fit", "predict")
    }
    return {name: ratio and ratio.value for name, ratio in ratios.items()}


def _table(lines: list[dict[str, Any]]) -> Table:
    rows = [TableRow([*map(_cell, line.values())]) for line in lines]
    return Table(columns(*lines[0]) if lines else [], rows)


def _cell(value: str | float | None) -> Cell:
    return Cell(value) if isinstance(value, str) else Cell(value=value)


def _line(case: CaseResult, result: Result, tied: set[Key]) -> dict[str, Any]:
    line = case.model_dump(include=_NAMES)
    line |= {
        "params": json.dumps(case.params),
        "rows": case.rows,
        "threads": case.threads or result.environment.threads,
        "status": case.status,
        "repeats": len(times(case, "fit")),
        "fit_seconds": median_time(case, "fit"),
        "predict_seconds": median_time(case, "predict"),
        **{name: case.score_by(METRICS[name]) for name in METRIC_NAMES},
        "margin": margin(case),
        "tied_with_best": case.key in tied,
        "objective": case.objective,
        "peak_memory_bytes": case.peak_memory_bytes,
        "work": json.dumps(case.work) if case.work else None,
    }
    searched = (case.grid or case.races) and case.measured
    line["setting_of"] = case.setting_of
    line["best_setting"] = best_setting(case)[0] if searched else None
    line["search_seconds"] = search_seconds(case) if searched else None
    speedup = baseline_speedup(case, result)
    line["against"] = speedup.against if speedup else None
    for phase in ("fit", "predict", "total"):
        ratio = getattr(speedup, phase, None)
        line[f"{phase}_speedup"] = ratio.value if ratio else None
        interval = (ratio and ratio.interval) or (None, None)
        line[f"{phase}_speedup_low"], line[f"{phase}_speedup_high"] = interval
    if speedup and speedup.at_least is not None:
        line["total_speedup_low"] = speedup.at_least
    line["notes"] = "; ".join(remarks(case)) or case.reason
    return line
