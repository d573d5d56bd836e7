"""What is said of one case beside its figures: caveats, and how a search or a warm start went."""

import statistics
from collections import Counter

from mlbench.experiment.search.grids import describe_setting, settings_of
from mlbench.report.naming import library_title
from mlbench.results import packing
from mlbench.results.analysis.timing import by_repeat, is_busy
from mlbench.results.record import CaseResult
from mlbench.wording import counted

_STEP_COUNTS = ("iterations", "epochs")
_CAPPED = "stopped at its iteration cap"
_BUSY = "busy: other programs slowed it, so its times are not compared. Run it again"


def remarks(case: CaseResult) -> list[str]:
    """What a reader must know before trusting the case's figures."""
    if not case.measured:
        return [case.reason] if case.reason and case.status != "timeout" else []
    capped = [_CAPPED] if case.converged is False else []
    unfinished = ["not all repeats ran"] if case.status == "partial" else []
    elsewhere = [f"timed with {case.elsewhere}, and so not compared"] if case.elsewhere else []
    return [*[_BUSY] * is_busy(case), *elsewhere, *_subset(case), *capped, *case.notes, *unfinished]


def fewest_rows(case: CaseResult) -> int | None:
    """Of a tuned row's subsets, if it has any. A blend goes by its heaviest member."""
    tuned = (one.tuned for one in case.samples if one.tuned)
    sizes = (one.members[0].rows if one.members else one.rows for one in tuned)
    return min(filter(None, sizes), default=None)


def _subset(case: CaseResult) -> list[str]:
    rows = fewest_rows(case)
    return [f"fitted on only about {rows:,} rows, to save time"] if rows else []


def search_remarks(row: list[CaseResult]) -> list[str]:
    """The setting that won in each library, or just once if they agree."""
    found = {library_title(case): _search(case) for case in row if _has_searched(case)}
    if len(set(found.values())) > 1:
        return [f"{library}: {text}" for library, text in found.items()]
    return list(found.values())[:1]


def _has_searched(case: CaseResult) -> bool:
    return bool(case.grid or (case.races and not case.is_blend)) and case.measured


def warm_remark(case: CaseResult, cases: list[CaseResult]) -> str | None:
    is_warm = case.warm_start and case.measured
    cold = (other for other in cases if is_warm and _is_cold_twin(other, case))
    return next((_warm_beside_cold(case, other) for other in cold), None)


def best_setting(case: CaseResult) -> tuple[str, int]:
    """The setting that won most often, and how often."""
    winners = Counter(describe_setting(sample.setting or {}) for sample in case.whole_repeats)
    return winners.most_common(1)[0]


def search_seconds(case: CaseResult) -> float:
    """A tuned row's repeats of one split need no second search."""
    totals = by_repeat(case, [one.search_seconds or 0 for one in case.samples])
    return totals[0] if case.tune else statistics.median(totals)


def _search(case: CaseResult) -> str:
    setting, wins = best_setting(case)
    how_often = f" ({wins} of {len(case.whole_repeats)} folds)" if case.folds else ""
    if case.tune:
        return f"tuned to {setting or 'its defaults'}{how_often}"
    return f"best of {counted(len(settings_of(case.grid or {})), 'setting')}: {setting}{how_often}"


def _is_cold_twin(other: CaseResult, warm: CaseResult) -> bool:
    same = ("dataset", "scale", "class_weight", "algorithm", "library", "params", "grid")
    is_alike = all(getattr(other, name) == getattr(warm, name) for name in same)
    return is_alike and other.measured and not other.warm_start


def _warm_beside_cold(warm: CaseResult, cold: CaseResult) -> str:
    pairs = list(zip((one for one in warm.whole_repeats if one.test_rows), cold.whole_repeats))
    packed = [(a.mistakes, b.mistakes) for a, b in pairs if a.mistakes and b.mistakes]
    differing = sum(packing.differing_predictions(*pair) for pair in packed)
    rows = sum(sample.test_rows or 0 for sample, _ in pairs)
    facts = [f"{differing:,} of {rows:,} predictions differ"]
    ours, theirs = warm.work or {}, cold.work or {}
    for name in [name for name in _STEP_COUNTS if name in ours and name in theirs][:1]:
        facts.insert(0, f"{ours[name]:,} {name} against {theirs[name]:,} cold")
    return "; ".join(facts)
