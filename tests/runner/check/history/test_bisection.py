"""What the search finds, and what it costs, on simulated histories."""

import numpy as np
import pytest

from tests.runner.check.history.simulated import Simulation, named


def planted(seed):
    slower, faster, larger, *rest = np.random.default_rng(seed).permutation(range(2, 200, 2))[:18]
    time = {slower: 1.3, faster: 0.85} | dict.fromkeys(rest[:10], 1.02)
    simulation = Simulation(time=time, memory={larger: 2}, broken=set(rest[10:]), seed=seed)
    return simulation, {(slower, "time"), (faster, "time"), (larger, "memory")}


def test_three_steps_and_a_drift_are_named_among_broken_commits():
    right = 0
    for seed in range(30):
        simulation, wanted = planted(seed)
        history = simulation.search()
        right += named(history) == wanted and [one.phase for one in history.drift] == ["fit"]
        assert {int(skip.commit) for skip in history.skipped} <= simulation.broken
    assert right >= 27


@pytest.mark.parametrize("noise", [0.03, 0.15])
def test_an_unchanged_history_has_no_step_and_no_drift(noise):
    found = [Simulation(noise=noise, seed=seed).search() for seed in range(20)]
    assert sum(bool(history.steps or history.drift) for history in found) <= 1


def test_ten_times_the_commits_cost_less_than_twice_as_much():
    def cost(commits):
        simulations = [Simulation(commits, {commits // 3: 1.3}, seed=seed) for seed in range(5)]
        assert all(named(one.search()) == {(commits // 3, "time")} for one in simulations)
        return sum(len(one.runs) for one in simulations)

    assert cost(200) < 2 * cost(20)


def test_a_step_has_its_ratio_and_both_figures():
    (step,) = Simulation(30, memory={7: 2}).search().steps
    assert step.interval[0] < step.ratio < step.interval[1]
    assert (step.old, step.new) == pytest.approx((51e6, 101e6), rel=0.02)
    assert (step.subject, step.range) == ("No. 7", None)


def test_steps_that_cancel_are_both_found():
    history = Simulation(time={60: 1.4, 90: 1 / 1.4}).search()
    assert (named(history), history.drift) == ({(60, "time"), (90, "time")}, [])


def test_a_score_is_followed_in_both_directions_and_exactly():
    history = Simulation(50, error={10: 1.5, 40: 0.5}).search()
    assert [(step.commit, step.measure) for step in history.steps] == [
        ("10", "score"),
        ("40", "score"),
    ]
    assert [step.interval for step in history.steps] == [pytest.approx((r, r)) for r in (1.5, 0.5)]


def test_a_score_that_leaves_zero_has_a_finite_ratio():
    (step,) = Simulation(5, error={0: 1e-300, 3: 1e300}).search().steps
    assert (step.commit, step.ratio) == ("3", pytest.approx(400))


def test_a_step_among_broken_commits_is_a_range():
    history = Simulation(time={101: 1.5}, broken={100, 101, 102}).search()
    (step,) = history.steps
    assert (step.commit, step.range) == ("103", ("100", "103"))
    assert [skip.commit for skip in history.skipped] == ["100", "101", "102"]


def test_a_long_broken_stretch_is_not_tried_commit_by_commit():
    simulation = Simulation(time={100: 1.5}, broken=set(range(50, 150)))
    (step,) = simulation.search().steps
    assert step.range == ("50", "150")
    assert len(simulation.broken & set(simulation.runs)) < 30


def test_the_ends_move_in_to_commits_that_run():
    simulation = Simulation(time={171: 1.5}, broken={*range(150), 199, 200})
    history = simulation.search()
    assert named(history) == {(171, "time")}
    levels = history.trends[0].levels
    assert (min(map(int, levels)), max(map(int, levels))) == (150, 198)
    assert len(history.skipped) < 25


@pytest.mark.parametrize("running", [set(), {0}, {3}, {5}])
def test_with_fewer_than_two_commits_that_run_nothing_is_compared(running):
    history = Simulation(5, broken=set(range(6)) - running).search()
    assert history.is_blind


def test_only_commits_that_change_the_code_are_run():
    simulation = Simulation(time={70: 1.5}, versions=[0, 30, 70, 120])
    assert named(simulation.search()) == {(70, "time")}
    assert set(simulation.runs) == {0, 30, 70, 120}
    idle = Simulation(versions=[0])
    assert (len(idle.search().unchanged), idle.runs) == (1, [])


def test_stopped_at_any_moment_it_says_only_what_is_true():
    for runs in range(0, 130, 3):
        history = Simulation(time={77: 2}, stop_after=runs).search()
        assert named(history) <= {(77, "time")}
        assert history.complete or not history.drift
        ranges = [one.range or (one.commit,) * 2 for one in history.unconfirmed if one.ratio > 1.6]
        assert all(int(first) <= 77 <= int(last) for first, last in ranges)
        assert runs < 6 or ranges or history.steps


def test_levels_follow_the_steps_and_not_the_machine():
    levels = Simulation(time={100: 1.5}).search().trends[0].levels
    for commit, level in levels.items():
        assert level / levels["0"] == pytest.approx(1.5 if int(commit) >= 100 else 1, rel=0.25)
