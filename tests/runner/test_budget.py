from pathlib import Path

from mlbench.results.record import NOT_STARTED, Measurement, Sample
from mlbench.runner.budget import Budget
from mlbench.runner.protocol import Job, Reply
from mlbench.runner.schedule import Schedule
from mlbench.tasks.classify.suite import MAJORITY
from tests.results.made_up import case


def waiting(label, library="mlbench", **fields):
    return case(label, library, fit=[], status="partial", **fields)


def run_within(seconds, paces, folds=None, compiling=0, cases=None, restart=0):
    """Each case takes its pace a sample, on a clock that only they move."""
    cases = cases or [waiting(f"{at}", folds=folds) for at in range(len(paces))]
    now, pace_of = [0.0], {one.key: pace for one, pace in zip(cases, paces)}

    def work(job):
        pace = pace_of[job.case.key]
        now[0] += min(pace, job.allowance) + compiling
        if pace > job.allowance:
            now[0] += restart
            return Reply(status="budget", uncached_seconds=compiling)
        measurement = Measurement(fit_seconds=pace, sample=Sample(error=0))
        return Reply(measurement=measurement, uncached_seconds=compiling)

    def execute(one, step):
        return budget.spend(Job(case=one, data=Path(), step=step), work)

    budget = Budget(seconds, 0, cases, lambda: now[0])
    list(Schedule(cases, 3, execute, budget.may_repeat, by_value=True).take_samples())
    return cases, now[0]


def test_slow_cases_neither_starve_the_rest_nor_pass_the_budget():
    for folds in (None, 5):
        cases, spent = run_within(120, [1000, 1000, *[0.3] * 10, 1000], folds)
        assert [one.status for one in cases] == ["budget"] * 2 + ["ok"] * 10 + ["budget"]
        assert spent <= 120


def test_a_slow_case_gets_what_quick_ones_left_and_is_not_repeated():
    cases, spent = run_within(120, [*[0.1] * 10, 90])
    assert [len(one.samples) for one in cases] == [3] * 10 + [1]
    assert cases[-1].status == "ok"
    assert spent <= 120


def test_first_time_compiling_is_not_charged():
    cases, _ = run_within(20, [1, 1], compiling=100)
    assert [len(one.samples) for one in cases] == [3, 3]


def test_hanging_rows_leave_time_for_instant_ones():
    cases, _ = run_within(15, [1000] * 3 + [0.002] * 6, restart=2)
    assert [one.status for one in cases] == ["budget"] * 3 + ["ok"] * 6


def test_the_yardstick_and_each_algorithm_come_before_any_twin():
    cases = [waiting(label, library) for label in "ab" for library in ("mlbench", "sklearn")]
    cases.append(waiting("guess", "import", algorithm=MAJORITY.algorithm))
    run_within(20, [8, 8, 8, 8, 0.002], cases=cases)
    assert [one.measured for one in cases] == [True, False, True, False, True]


def test_a_row_that_never_started_says_so():
    cases, _ = run_within(10, [99, 0.1], restart=10)
    assert cases[1].reason == NOT_STARTED


def test_a_tiny_budget_is_not_all_held_back():
    assert run_within(1, [0.1])[0][0].measured


def search(settings):
    shared = {"setting_of": "W", "search_folds": 2}
    tried = [waiting(f"{at}", setting={"C": at}, **shared) for at in range(settings)]
    return [waiting("W", grid={"C": list(range(settings))}), *tried]


def test_a_searchs_cost_is_reserved_once():
    cases, spent = run_within(80, [1] * 11, cases=search(10))
    assert (len(cases[0].samples), cases[0].notes, spent) == (3, [], 63)


def test_a_grid_that_is_too_large_still_has_a_winner():
    cases, spent = run_within(60, [1] * 101, cases=search(100))
    assert cases[0].measured
    assert "some settings were dropped" in cases[0].notes[0]
    assert 30 < spent <= 60
