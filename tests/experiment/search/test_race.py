"""Races among made-up families, whose losses and times are formulas."""

import math

import pytest

from mlbench.algorithms.spaces import Axis, Shape, Space
from mlbench.experiment.search.entrant import Entrant, Sizes
from mlbench.experiment.search.race import Race, rungs_up_to
from mlbench.experiment.search.tuned import Attempt


def run(families, rows, seconds, fixed=None):
    """Each family is (its lowest loss, seconds for 1,000 rows, growth). The best `x` is 16."""
    inner = rows * 3 // 4
    sizes = Sizes(2, inner, 1000, rows, 1000, rungs_up_to(inner, 20))
    entrants = []
    for name, (_, _, growth) in families.items():
        batches = [[{"x": x, "y": 0}] for x in (1.0, 4.0, 0.25, 0.1)]
        space = Space(name, lambda _, b=batches: b, {"x": Axis(2, 0.01, 1e3)}, (growth, 0))
        entrants.append(Entrant(name, space, Shape(inner, 0, 1, 1), sizes, fixed or {}))
    race, spent = Race(entrants, seconds, blends=False), 0
    while heat := race.ask(seconds - spent):
        (lowest, pace, growth), count = families[heat.entrant.label], sizes.rungs[heat.rung]
        [setting], took = heat.batch, pace * (count / 1000) ** growth
        loss = lowest * (1 + 0.02 * abs(math.log2(setting.get("x", 1) / 16)) + 100 / count)
        subset = count if count < inner else None
        attempt = Attempt(setting=setting, rows=subset, loss=loss, fit_seconds=took)
        race.tell(heat, [attempt], 2 * took)
        spent += 2 * took
    finishes = race.finishes(seconds - spent)
    return race, finishes, spent + sum(one.seconds for one in finishes.values())


def test_the_leader_is_refined_a_laggard_is_dropped_and_the_race_stops_early():
    race, finishes, spent = run({"good": (1, 0.01, 1), "poor": (3, 0.01, 1)}, 10_000, 1000)
    assert finishes["good"].attempt.setting["x"] == 16
    assert [one.batches for one in race.entrants] == [pytest.approx(7, abs=2), 2]
    assert spent < 5
    assert not race.is_cut_short
    assert {one.rows for one in finishes.values()} == {None}


@pytest.mark.parametrize("seconds", [5, 60, 600])
def test_on_large_data_every_family_gets_a_figure_in_time(seconds):
    families = {"steep": (1.3, 0.02, 2), "best": (1, 0.01, 1), "quick": (2, 0.0001, 1)}
    race, finishes, spent = run(families, 1_000_000, seconds)
    assert spent <= seconds
    assert race.is_cut_short
    assert finishes.keys() == families.keys()
    assert finishes["steep"].rows < (finishes["best"].rows or math.inf)


def test_few_rows_get_few_tries_and_fixed_parameters_are_left_alone():
    race, *_ = run({"good": (1, 0.01, 1)}, 100, math.inf, fixed={"y": 5})
    assert [one.setting for one in race.entrants[0].attempts] == [{"x": x} for x in (1, 4, 0.25)]


def test_a_climb_that_was_stopped_is_not_tried_again():
    race, *_ = run({}, 100_000, math.inf)
    sizes = Sizes(2, 16_000, 1000, 20_000, 1000, [1000, 4000, 16_000])
    space = Space("one", lambda _: [[{"x": 1}]])
    race.entrants.append(Entrant("one", space, Shape(16_000, 0, 1, 1), sizes, {}))
    race.tell(race.ask(math.inf), [Attempt(setting={"x": 1}, rows=1000, loss=1)], 1)
    race.tell(race.ask(math.inf), [], 1)
    assert race.ask(math.inf) is None
    assert race.finishes(math.inf)["one"].rows == 1000
