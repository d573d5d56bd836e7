"""The recommendation that closes a report. It names algorithms, not each library's copy of them."""

from mlbench.report import numbers
from mlbench.report.content.model import Paragraph, Role
from mlbench.report.naming import Names, library_title
from mlbench.results.analysis.recommendation import Recommendation, recommend, total_seconds
from mlbench.results.analysis.timing import BUSY
from mlbench.results.record import CaseResult, Result
from mlbench.wording import counted

_MOST_NAMED = 3


def advice(result: Result, role: Role = "verdict") -> list[Paragraph]:
    found, names, margin = recommend(result), Names(result), result.config.margin
    return [
        Paragraph.of(_sentences(one, margin, names), _heading(one.best, len(found) > 1), role)
        for one in found
    ]


def _heading(case: CaseResult, is_one_of_several: bool) -> str:
    words = [f"on {case.dataset}"] * is_one_of_several
    words += [f"at {case.rows:,} rows"] if case.rows else []
    heading = ", ".join(words)
    return heading[:1].upper() + heading[1:]


def _sentences(found: Recommendation, margin: float, names: Names) -> list[str]:
    def title(case: CaseResult, as_good: list[CaseResult]) -> str:
        """With its library, if that is a peer and our own copy is not as good."""
        libraries = {one.library for one in [case, *as_good] if one.key[:2] == case.key[:2]}
        is_ours = libraries & {"mlbench", "import"}
        return names.row(case) if is_ours else f"{names.row(case)} in {library_title(case)}"

    best, fastest, metric = found.best, found.fastest, found.best.metric_entry
    score = _score(best)
    for own in (one for one in found.tied if one.key == (*best.key[:2], "mlbench")):
        if numbers.score(own) != numbers.score(best):
            score += f" in {library_title(best)}, {numbers.score(own)} in mlbench"
    lines = [f"{best.task_entry.best_title}: {title(best, found.tied)} ({score})."]
    if close := {case.key[:2] for case in found.tied} - {best.key[:2]}:
        verb = "is" if len(close) == 1 else "are"
        lines[0] += f" {counted(len(close), 'other')} {verb} too close to call."
    within = f"{100 * margin:g}%" if metric.is_relative else f"{margin:g}".removeprefix("0") or "0"
    second = f"Fastest within {within} of that: "
    if fastest is None:
        is_busy = found.why_no_fastest == BUSY
        second += f"not known, as {'the machine was busy' if is_busy else 'the hardware differs'}."
    elif any(case.key[:2] == best.key[:2] for case in [fastest, *found.as_fast]):
        same = next(case for case in [fastest, *found.as_fast] if case.key[:2] == best.key[:2])
        library = title(same, found.as_fast).removeprefix(names.row(same))
        second += f"the same{library}, at {numbers.duration(total_seconds(same))}."
    else:
        gain = numbers.factor(total_seconds(best) / max(total_seconds(fastest), 1e-9))
        facts = [numbers.score(fastest), *[f"{gain}× as fast"] * _are_alike(best, fastest)]
        second += f"{title(fastest, found.as_fast)} ({', '.join(facts)})."
    warnings = " ".join(_warnings(found, names))
    return [*lines, second, *[warnings] * bool(warnings)]


def _score(case: CaseResult) -> str:
    return f"{case.metric_entry.title} {numbers.score(case)}"


def _are_alike(first: CaseResult, second: CaseResult) -> bool:
    return bool(first.grid) == bool(second.grid)


def _warnings(found: Recommendation, names: Names) -> list[str]:
    yardstick, warnings = found.best.task_entry.yardstick, []
    close = [case for case in [found.best, *found.tied] if case.is_yardstick]
    if yardstick and close:
        action = yardstick.describe(close[0].params)
        warnings.append(f"No model is clearly better than always {action}.")
    return warnings + left_unfinished(found.unfinished, names)


def left_unfinished(cases: list[CaseResult], names: Names) -> list[str]:
    """Of rows that ran out of time or memory, and might have changed the advice."""
    warnings = []
    for case in [one for one in cases if one.is_yardstick][:1]:
        assert case.task_entry.yardstick
        action = case.task_entry.yardstick.describe(case.params).capitalize()
        warnings.append(f"{action} did not run, so these may be no better.")
    lost = list(dict.fromkeys(map(names.row, cases)))
    if lost[_MOST_NAMED + 1 :]:
        lost[_MOST_NAMED:] = [f"{len(lost) - _MOST_NAMED} more"]
    return warnings + [f"Out of time or memory: {'; '.join(lost)}."] * bool(lost)
