"""Races between setups whose times follow formulas, on a clock that only they advance."""

import itertools

import pytest

from mlbench.runner.child.tuning.racing import Race, Timing
from mlbench.runner.child.tuning.setups import Setup


class Track:
    """Each keyword is a solver, with its seconds as a function of the rows."""

    def __init__(self, objectives=None, **costs):
        self.costs, self.objectives, self.now, self.runs = costs, objectives or {}, 0.0, []

    def run(self, setup, rows, forecast):
        self.runs.append((setup.solver, rows))
        if (seconds := self.costs[setup.solver](rows)) is None:
            return None
        self.now += seconds
        return Timing(seconds, self.objectives.get(setup.solver))

    def race(self, rows, seconds=20):
        setups = [Setup(solver=name) for name in self.costs]
        rehearsal = self.costs[setups[0].solver](256)
        won = Race(self.run, lambda: self.now, seconds).winner(setups, 256, rows, rehearsal)
        return won and (won.setup.solver, won.rows)


def test_a_quick_model_is_judged_on_all_its_rows():
    track = Track(a=lambda n: 2e-5 * n, b=lambda n: 0.05 + 1e-6 * n)
    assert track.race(20_000) == ("b", 20_000)


def test_one_lucky_run_does_not_win():
    spinning = itertools.cycle([0.01, 0.01, 0.5])
    assert Track(a=lambda n: next(spinning), b=lambda n: 0.02).race(500)[0] == "b"


def test_a_near_tie_goes_to_the_plainest_setup():
    assert Track(a=lambda n: 1.05e-5 * n, b=lambda n: 1e-5 * n).race(5000)[0] == "a"


@pytest.mark.parametrize("power", [1, 2, 3])
@pytest.mark.parametrize("seconds", [1, 20])
def test_a_fit_of_minutes_is_never_tried_at_full_size(power, seconds):
    track = Track(a=lambda n: 300 * (n / 60_000) ** power, b=lambda n: 200 * (n / 60_000) ** power)
    track.race(60_000, seconds)
    assert track.now <= seconds
    assert all(rows < 60_000 for _, rows in track.runs)


def test_a_fixed_cost_on_few_rows_does_not_decide_for_many():
    track = Track(one=lambda n: 1e-4 * n, all=lambda n: 0.5 + 8e-5 * n)
    solver, rows = track.race(1_000_000, seconds=15)
    assert track.costs["one"](rows) < track.costs["all"](rows)
    assert solver == "all"


def test_one_small_size_is_not_enough_to_choose_by():
    assert Track(a=lambda n: 4 + n / 1000, b=lambda n: 3).race(1_000_000) is None


def test_a_model_that_is_slow_on_a_few_rows_is_not_tried():
    track = Track(a=lambda n: 15, b=lambda n: 1)
    assert (track.race(300), track.runs) == (None, [])


def test_a_costly_setup_that_is_far_behind_is_dropped():
    track = Track(a=lambda n: 1e-5 * n, b=lambda n: 2e-5 * n, c=lambda n: 2e-4 * n)
    assert track.race(20_000) == ("a", 20_000)
    assert ("c", 20_000) not in track.runs


def test_a_solver_cannot_win_by_stopping_short():
    costs = {"a": lambda n: 1e-5 * n, "b": lambda n: 1e-7 * n, "c": lambda n: 1e-6 * n}
    assert Track({"a": 1.0, "b": 1.1, "c": 1.001}, **costs).race(5000)[0] == "c"


def test_a_setup_that_fails_is_dropped():
    track = Track(a=lambda n: 1e-5 * n, b=lambda n: 1e-7 * n if n < 5000 else None)
    assert track.race(5000)[0] == "a"


@pytest.mark.parametrize(
    ("fit", "predict", "wanted"),
    [(9, 1, Setup("all", predict_threads="one")), (9, 3.5, Setup("all")), (4, 1, Setup("one"))],
)
def test_each_phase_gets_the_threads_that_are_clearly_quicker_for_it(fit, predict, wanted):
    def run(setup, rows, forecast):
        phases = (fit, predict) if setup.threads == "one" else (4, 4)
        return Timing(sum(phases) / 1000, predict_seconds=phases[1] / 1000)

    won = Race(run, lambda: 0, 20).winner([Setup("all"), Setup("one")], 256, 300, 0.01)
    assert won.by_phase == wanted


def test_threads_that_are_far_behind_do_not_win_by_a_flat_trend():
    runs = []

    def run(setup, rows, forecast):
        runs.append((setup.threads, rows))
        return Timing(1 if setup.threads == "all" else 1e-4 * rows)

    def clock():
        """Time is up after the second round."""
        return 20 * (("all", 3750) in runs)

    won = Race(run, clock, 20).winner([Setup("all"), Setup("one")], 900, 60_000, 1)
    assert (won.setup.threads, won.rows) == ("one", 3750)
