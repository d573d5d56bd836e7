"""What a history's report says, on simulated histories."""

from mlbench.report.content.gate.history import describe_history
from mlbench.report.formats.terminal import render_terminal
from mlbench.results.gate.rules import Rules
from tests.runner.check.history.simulated import Simulation


def shown(*arguments, **planted):
    history = Simulation(*arguments, **planted).search()
    text = render_terminal(describe_history(history, Rules(), is_for_a_page=False), 80).plain
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def test_the_chart_rises_where_the_step_is():
    said = shown(31, memory={16: 2}, error={16: 2}, noise=0.01)
    assert f"error {'▁' * 16}{'█' * 16} .1000 .2000" in said
    assert said.endswith("Found 2 steps.")


def test_a_case_that_no_longer_runs_is_not_given_the_all_clear():
    said = shown(31, broken={30, 31}, noise=0.01)
    assert f"error {'▁' * 30}·· " in said
    assert said.endswith("1 case cannot run at the last commit.")


def test_a_range_and_a_ratio_from_zero_claim_no_more_than_is_known():
    said = shown(5, error={0: 1e-300, 3: 1e300}, broken={3})
    assert "3 to 4: somewhere in 2 commits" in said
    assert ">400.00×" in said


def test_noise_that_may_hide_a_step_is_owned_up_to():
    assert "Noise may have hidden small steps" in shown(noise=0.2)
