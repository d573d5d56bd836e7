"""Two runs, case by case. docs/regressions.md gives the rules."""

import statistics
from dataclasses import dataclass, field, replace

from mlbench.results.analysis.timing import Phase, is_busy, longest_sample, quiet_times, times
from mlbench.results.gate import quality
from mlbench.results.gate.change import FALSE_ALARM_RATE, MIN_SAMPLES, Change, Verdict, judge_times
from mlbench.results.gate.differences import (
    hardware_difference,
    problem_difference,
    thread_difference,
)
from mlbench.results.record import CaseResult, Result

# A shorter phase is mostly the noise of the interpreter and the caches.
_LEAST_SECONDS = 1e-3
_TROUBLES = {"failed": "crashes", "timeout": "times out", "memory": "runs out of memory"}


@dataclass(frozen=True)
class Rules:
    """`looks` is how often the same cases are judged, each time with more samples."""

    threshold: float = 0.1
    ignore_times: bool = False
    paired: bool = False
    looks: int = 1


@dataclass
class Finding:
    """`is_blind` says that a side should have a figure and has none, which nothing forgives."""

    case: CaseResult
    verdict: Verdict
    reasons: list[str] = field(default_factory=list)
    changes: dict[Phase, Change] = field(default_factory=dict)
    samples: int = 0
    is_blind: bool = False


@dataclass
class Comparison:
    findings: list[Finding]
    rules: Rules
    notes: list[str] = field(default_factory=list)

    def exit_code(self, allow_inconclusive: bool = False) -> int:
        if any(finding.verdict.is_regression for finding in self.findings):
            return 1
        if not self.findings or any(finding.is_blind for finding in self.findings):
            return 3
        undecided = any(finding.verdict.is_undecided for finding in self.findings)
        return 3 if undecided and not allow_inconclusive else 0


def compare_results(old: Result, new: Result, rules: Rules) -> Comparison:
    before, after = ({case.key: case for case in result.rows} for result in (old, new))
    pairs = [(before.get(key), after.get(key)) for key in after | before]
    pairs = [pair for pair in pairs if any(case and case.status != "skipped" for case in pair)]
    tests = sum(len(_phases(a, b)) for a, b in pairs if a and b and a.measured and b.measured)
    judge = _Judge(old, new, rules, FALSE_ALARM_RATE / max(1, tests) / rules.looks)
    comparison = Comparison([judge.case(*pair) for pair in pairs], rules)
    if not rules.ignore_times and bool(old.environment.cpu_model) != bool(
        new.environment.cpu_model
    ):
        note = (
            "One run does not record its CPU's model, so only names and core counts were matched."
        )
        comparison.notes.append(note)
    return comparison


def _phases(old: CaseResult, new: CaseResult) -> list[Phase]:
    """Fit and predict are judged apart, so that a long one cannot hide a change in the other."""
    phases: tuple[Phase, ...] = ("fit", "predict")
    lengths = {
        phase: max(statistics.median(times(case, phase)) for case in (old, new))
        for phase in phases
        if times(old, phase) and times(new, phase)
    }
    least = min([_LEAST_SECONDS, max(lengths.values(), default=0)])
    return [phase for phase, seconds in lengths.items() if seconds >= least]


@dataclass
class _Judge:
    old: Result
    new: Result
    rules: Rules
    risk: float

    def case(self, old: CaseResult | None, new: CaseResult | None) -> Finding:
        if new is None or new.status == "skipped":
            assert old
            why = f": {new.reason}" if new else ""
            return Finding(old, Verdict.BROKEN, [f"it has vanished{why}"])
        if new.status == "failed":
            return Finding(new, Verdict.BROKEN, [f"it crashes: {new.reason}"])
        if old is None or old.status == "skipped":
            return Finding(new, Verdict.NOT_JUDGED, ["it is new"])
        if difference := problem_difference(self.old, old, self.new, new):
            return Finding(new, Verdict.NOT_JUDGED, [difference])
        if old.measured and new.measured:
            return self._measured(old, new)
        return self._unmeasured(old, new)

    def _unmeasured(self, old: CaseResult, new: CaseResult) -> Finding:
        if old.status in _TROUBLES:
            reason = f"the old side {_TROUBLES[old.status]}: {old.reason}"
            return Finding(new, Verdict.NOT_JUDGED, [reason], is_blind=True)
        if not old.measured or new.status not in _TROUBLES:
            reason = f"the {'new' if old.measured else 'old'} run stopped before it was measured"
            return Finding(new, Verdict.INCONCLUSIVE, [reason], is_blind=True)
        if new.status == "timeout" and longest_sample(old) > self.new.config.timeout:
            return Finding(new, Verdict.NOT_JUDGED, ["the timeout is now below its old time"])
        return Finding(new, Verdict.BROKEN, [f"it now {_TROUBLES[new.status]}: {new.reason}"])

    def _measured(self, old: CaseResult, new: CaseResult) -> Finding:
        unlike = self._other_machine(old, new)
        is_portable = unlike or self.rules.ignore_times
        allowed = quality.ANY_MACHINE if is_portable else quality.SAME_MACHINE
        worse = sorted(quality.worsenings(old, new, allowed))
        finding = Finding(new, Verdict.WORSE if worse else Verdict.UNCHANGED, worse)
        if self.rules.ignore_times:
            return finding
        verdicts = [finding.verdict]
        if unlike:
            verdicts.append(Verdict.NOT_JUDGED)
            finding.reasons.append(f"its times are from {unlike}")
        else:
            # Paired times feel a busy machine alike.
            paired, named = self.rules.paired, {"old": old, "new": new}
            busy = [] if paired else [name for name in named if is_busy(named[name])]
            usable = times if paired else quiet_times
            for phase in _phases(old, new):
                sides = usable(old, phase), usable(new, phase)
                finding.samples = min(map(len, sides))
                change = judge_times(*sides, self.rules.threshold, self.risk, paired)
                change = replace(change, verdict=Verdict.INCONCLUSIVE) if busy else change
                finding.changes[phase] = change
                verdicts.append(change.verdict)
            if busy:
                finding.reasons.append(
                    f"the machine was busy during the {' and the '.join(busy)} run"
                )
            if finding.samples < MIN_SAMPLES:
                kind = "undisturbed " if any(s.busy for s in old.samples + new.samples) else ""
                finding.reasons.append(f"its times need {MIN_SAMPLES} {kind}repeats on each side")
        finding.verdict = min(verdicts, key=list(Verdict).index)
        return finding

    def _other_machine(self, old: CaseResult, new: CaseResult) -> str | None:
        a, b = self.old.environment, self.new.environment
        if difference := hardware_difference(a, b):
            return f"different hardware: {difference}"
        is_spread = old.host not in (None, a.host) or new.host not in (None, b.host)
        if is_spread and old.host != new.host:
            return f"different hosts of a cluster: {old.host}, then {new.host}"
        return thread_difference(self.old, old, self.new, new)
