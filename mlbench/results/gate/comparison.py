"""Two runs, case by case. docs/regressions.md gives the rules."""

from dataclasses import dataclass, field, replace

from mlbench.results.analysis.timing import is_busy, longest_sample
from mlbench.results.gate import quality
from mlbench.results.gate.change import FALSE_ALARM_RATE, MIN_SAMPLES, Change, Verdict
from mlbench.results.gate.differences import (
    hardware_difference,
    problem_difference,
    thread_difference,
)
from mlbench.results.gate.measures import PHASES, Measure, costs_to_judge, judge_measure
from mlbench.results.gate.rules import Rules
from mlbench.results.record import CaseResult, Result

TROUBLES = {"failed": "crashes", "timeout": "times out", "memory": "runs out of memory"}


@dataclass(frozen=True)
class FunctionTime:
    """A function's seconds and calls in one run of a case, on the old side and on the new.

    `edited` are the compiled functions inside it whose source differs.
    """

    name: str
    file: str
    seconds: tuple[float, float]
    calls: tuple[int, int]
    edited: tuple[str, ...] = ()

    @property
    def growth(self) -> float:
        return self.seconds[1] - self.seconds[0]


@dataclass
class Finding:
    """`is_blind` says that a side should have a figure and has none, which nothing forgives.

    `is_noisy` says that only noise can leave a change inconclusive. `risk` is each test's.
    """

    case: CaseResult
    verdict: Verdict
    reasons: list[str] = field(default_factory=list)
    changes: dict[Measure, Change] = field(default_factory=dict)
    samples: int = 0
    is_blind: bool = False
    is_noisy: bool = False
    risk: float = FALSE_ALARM_RATE
    profile: list[FunctionTime] = field(default_factory=list)

    @property
    def may_be_a_regression(self) -> bool:
        """Not if the only doubt is whether it improved."""
        if self.verdict != Verdict.INCONCLUSIVE or not self.is_noisy:
            return self.verdict.is_undecided
        return not all(change.rules_out_a_rise for change in self.changes.values())


@dataclass
class Comparison:
    findings: list[Finding]
    rules: Rules
    notes: list[str] = field(default_factory=list)
    seconds_a_round: float = 0

    def exit_code(self, allow_inconclusive: bool = False) -> int:
        if any(finding.verdict.is_regression for finding in self.findings):
            return 1
        if not self.findings or any(finding.is_blind for finding in self.findings):
            return 3
        undecided = any(finding.may_be_a_regression for finding in self.findings)
        return 3 if undecided and not allow_inconclusive else 0

    @property
    def can_steer_a_bisection(self) -> bool:
        """A crash says nothing of whether the code was already slow."""
        ran = (finding for finding in self.findings if finding.case.status != "failed")
        return self.exit_code() == 0 or any(finding.verdict.is_regression for finding in ran)


def compare_results(old: Result, new: Result, rules: Rules) -> Comparison:
    before, after = ({case.key: case for case in result.rows} for result in (old, new))
    pairs = [(before.get(key), after.get(key)) for key in after | before]
    pairs = [pair for pair in pairs if any(case and case.status != "skipped" for case in pair)]
    measured = [(a, b) for a, b in pairs if a and b and a.measured and b.measured]
    tests = sum(len(costs_to_judge(a, b, rules)) for a, b in measured)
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
        if old.status in TROUBLES:
            reason = f"the old side {TROUBLES[old.status]}: {old.reason}"
            return Finding(new, Verdict.NOT_JUDGED, [reason], is_blind=True)
        if not old.measured or new.status not in TROUBLES:
            side = "new" if old.measured else "old"
            reason = f"the {side} run stopped before it was measured, so finish it with --resume"
            return Finding(new, Verdict.INCONCLUSIVE, [reason], is_blind=True)
        if new.status == "timeout" and longest_sample(old) > self.new.config.timeout:
            return Finding(new, Verdict.NOT_JUDGED, ["the timeout is now below its old time"])
        return Finding(new, Verdict.BROKEN, [f"it now {TROUBLES[new.status]}: {new.reason}"])

    def _measured(self, old: CaseResult, new: CaseResult) -> Finding:
        unlike = self._other_machine(old, new)
        is_portable = unlike or self.rules.ignore_times
        allowed = quality.ANY_MACHINE if is_portable else quality.SAME_MACHINE
        worse = sorted(quality.worsenings(old, new, allowed))
        finding = Finding(new, Verdict.WORSE if worse else Verdict.UNCHANGED, worse, risk=self.risk)
        if self.rules.ignore_times:
            return finding
        verdicts = [finding.verdict]
        if unlike:
            verdicts.append(Verdict.NOT_JUDGED)
            finding.reasons.append(f"its times and memory are from {unlike}")
        else:
            self._judge_costs(old, finding)
            verdicts += [change.verdict for change in finding.changes.values()]
        finding.verdict = min(verdicts, key=lambda verdict: verdict.rank)
        return finding

    def _judge_costs(self, old: CaseResult, finding: Finding) -> None:
        new, rules = finding.case, self.rules
        named = {} if rules.paired else {"old": old, "new": new}
        busy = [name for name, case in named.items() if is_busy(case)]
        for measure in costs_to_judge(old, new, rules):
            change = judge_measure(old, new, measure, rules, self.risk)
            if measure in PHASES:
                finding.samples = change.samples
                change = replace(change, verdict=Verdict.INCONCLUSIVE) if busy else change
            finding.changes[measure] = change
        if busy:
            finding.reasons.append(
                f"the machine was busy during the {' and the '.join(busy)} run, "
                "so run it again when nothing else does"
            )
        if finding.samples < MIN_SAMPLES:
            kind = "undisturbed " if any(s.busy for s in old.samples + new.samples) else ""
            finding.reasons.append(f"its times need {MIN_SAMPLES} {kind}repeats on each side")
        finding.is_noisy = not busy and finding.samples >= MIN_SAMPLES

    def _other_machine(self, old: CaseResult, new: CaseResult) -> str | None:
        a, b = self.old.environment, self.new.environment
        if difference := hardware_difference(a, b):
            return f"different hardware: {difference}"
        is_spread = old.host not in (None, a.host) or new.host not in (None, b.host)
        if is_spread and old.host != new.host:
            return f"different hosts of a cluster: {old.host}, then {new.host}"
        return thread_difference(self.old, old, self.new, new)
