import pytest

from mlbench.results.analysis.timing import times
from mlbench.results.record import Measurement, Sample
from mlbench.runner.protocol import Reply
from mlbench.runner.schedule import Schedule, samples_left
from tests.results.made_up import case


def waiting(label, **fields):
    return case(label, status="partial", fit=[], **fields)


def run(cases, repeats=3, seconds=None, errors=None):
    """A case takes 1 s unless `seconds` gives it another time, or the status that it ends with."""
    log = []

    def execute(case, step):
        log.append((case.label, step))
        if isinstance(spent := (seconds or {}).get(case.label, 1), str):
            return Reply(status=spent, reason=spent)
        sample = Sample(repeat=step.repeat, fold=step.fold, error=(errors or {}).get(case.label, 0))
        return Reply(measurement=Measurement(fit_seconds=spent, sample=sample))

    schedule = Schedule(cases, repeats, execute)
    planned = samples_left(cases, repeats)
    list(schedule.take_samples())
    assert samples_left(cases, repeats) == 0
    assert len(log) <= planned
    return log


def order(log):
    return "".join(label for label, _ in log)


def test_repeats_are_interleaved():
    assert order(run([waiting("a"), waiting("b")])) == "ababab"


def test_slow_and_broken_cases_are_not_repeated():
    cases = [waiting(label) for label in "abcd"]
    assert order(run(cases, seconds={"a": 61, "b": "timeout", "c": "failed", "d": 59})) == "abcddd"
    assert [one.status for one in cases] == ["ok", "timeout", "failed", "ok"]


def test_a_slow_case_still_finishes_its_folds():
    cases = [waiting("a", folds=3), waiting("b", folds=3)]
    assert order(run(cases, repeats=2, seconds={"a": 61})) == "abababbbb"


def test_the_fit_on_all_rows_comes_first_and_counts_in_the_time():
    warm = waiting("w", folds=3, warm_start=True)
    steps = [step for _, step in run([warm], repeats=2)]
    assert [step.fold for step in steps] == [None, 0, 1, 2] * 2
    assert len({step.start for step in steps[1:4] if step.start.startswith(steps[0].keep)}) == 3
    assert times(warm, "fit") == [4, 4]


def search(**fields):
    settings = {"a": {"C": 1, "g": 1}, "b": {"C": 2, "g": 1}, "c": {"C": 1, "g": 2}}
    shared = {"setting_of": "W", "search_folds": 2} | fields
    return [waiting("W", grid={"C": [1]})] + [
        waiting(label, setting=setting, **shared) for label, setting in settings.items()
    ]


def test_the_best_setting_is_refitted_and_charged_for_the_search():
    cases = search()
    log = run(cases, repeats=2, errors={"a": 0.3, "b": 0.1, "c": 0.1})
    assert order(log) == "abcabcW" * 2
    assert (log[6][1].setting, log[6][1].inner) == ({"C": 2, "g": 1}, None)
    assert times(cases[0], "fit") == [7, 7]
    assert {one.status for one in cases} == {"ok"}


def test_a_walk_starts_from_the_previous_penalty_on_the_same_fold():
    a, b, c, a_again = (step for _, step in run(search(warm_start=True), repeats=1)[:4])
    assert (a.start, b.start, c.start, a_again.start) == (None, a.keep, None, None)


def test_a_setting_that_times_out_is_dropped_and_said():
    cases = search()
    assert order(run(cases, repeats=1, seconds={"a": "timeout"})) == "abcbcW"
    assert (cases[0].status, cases[0].notes) == ("ok", ["some settings were dropped: timeout"])


@pytest.mark.parametrize(
    ("seconds", "status"), [(dict.fromkeys("abc", "failed"), "failed"), ({"a": 40}, "ok")]
)
def test_a_search_that_is_broken_or_slow_is_not_repeated(seconds, status):
    cases = search()
    assert {step.repeat for _, step in run(cases, seconds=seconds)} == {0}
    assert {one.status for one in cases} == {status}
