"""The result as CSV: a line a case, with unrounded numbers."""

import csv
import io
import json
from typing import Any

from mlbench.metrics.registry import METRIC_NAMES, METRICS
from mlbench.report.captions import best_setting, search_seconds
from mlbench.report.sheet import remarks, speedup_of
from mlbench.results.analysis.accuracy import margin, tied_with_best
from mlbench.results.analysis.timing import median_time, times
from mlbench.results.record import CaseResult, Result
from mlbench.wording import printable


def render_csv(result: Result) -> str:
    tied = tied_with_best(result)
    lines = [_line(case, result, tied) for case in result.cases]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerows(lines[:1])  # a dictionary's keys
    writer.writerows(map(_inert, line.values()) for line in lines)
    return output.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _line(case: CaseResult, result: Result, tied: set[tuple[str, str, str]]) -> dict[str, Any]:
    line = case.model_dump(include={"dataset", "experiment", "label", "algorithm", "library"})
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
    searched = case.grid and case.measured
    line["setting_of"] = case.setting_of
    line["best_setting"] = best_setting(case)[0] if searched else None
    line["search_seconds"] = search_seconds(case) if searched else None
    speedup = speedup_of(case, result)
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
