"""The samples of tuned rows: after a race, or with a setting that has won already."""

from collections.abc import Iterator

from mlbench.algorithms.registry import space_of
from mlbench.experiment.planning.case import Key
from mlbench.experiment.search.tuned import Tuned
from mlbench.results.record import CaseResult, Overheads, Status
from mlbench.runner.protocol import Reply, Step
from mlbench.runner.racing.holding import Execute, Standings

_UNCHARGED = {"overheads": Overheads()}  # for a reply that has been counted already


def after_race(
    due: list[CaseResult], found: Standings, execute: Execute
) -> Iterator[tuple[CaseResult, Reply]]:
    replies: dict[Key, Reply] = {}
    for row in sorted(due, key=lambda row: found.urgency(row.key)):
        if row.key not in found.steps:
            yield row, found.failures[row.key].model_copy(update=_UNCHARGED)
            continue
        step, same = found.steps[row.key], replies.get(found.same_as.get(row.key, row.key))
        reply = replies[row.key] = _copied(same, step) if same else _fitted(row, step, execute)
        if reply.measurement:
            reply.measurement.sample.search_seconds = found.seconds.get(row.key, 0)
        yield row, reply


def as_tuned_before(
    case: CaseResult, step: Step, cases: list[CaseResult], execute: Execute
) -> Reply:
    """With the setting that won on the same training rows, in this library or in another."""
    key = case.experiment, case.label, case.tuned_in or case.library
    source = next(one for one in cases if one.key == key)
    if (place := len(case.samples) if case.folds else 0) >= len(source.samples):
        status: Status = "budget" if source.status in ("ok", "budget") else "skipped"
        return Reply(status=status, reason=f"no setting won in {source.library}")
    won = source.samples[place]
    assert won.tuned
    setting, tuned = won.setting, won.tuned.model_copy(update={"attempts": []})
    if case.tuned_in:
        own = space_of(case.algorithm).not_for_peers
        setting = {name: value for name, value in (setting or {}).items() if name not in own}
        tuned = Tuned(rows=tuned.rows, is_cut_short=tuned.is_cut_short)
    return _fitted(case, step.model_copy(update={"setting": setting, "tuned": tuned}), execute)


def _fitted(case: CaseResult, step: Step, execute: Execute) -> Reply:
    if found := (reply := execute(case, step)).measurement:
        found.sample.setting, found.sample.tuned = step.setting, step.tuned
    return reply


def _copied(reply: Reply, step: Step) -> Reply:
    """Another row's sample of the very same model."""
    copy = reply.model_copy(update=_UNCHARGED, deep=True)
    if found := copy.measurement:
        found.sample.setting, found.sample.tuned = None, step.tuned
    return copy
