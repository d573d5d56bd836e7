"""How `check` samples, and its error rates under a fake clock."""

import numpy as np
import pytest

from mlbench.results.gate.change import Verdict
from mlbench.results.gate.rules import Rules
from mlbench.results.record import Measurement, Sample
from mlbench.runner.check.sequential_test import (
    LOOKS,
    SURE_ROUNDS,
    sample_until_decided,
)
from tests.results.made_up import case, result


def fake_check(rng, slowdown, noise, round_seconds=0.5, compile_seconds=0):
    """Only the first of two cases is slowed. Both sides feel a drift of 30% between rounds."""
    old, new = (result(case("a", fit=()), case("b", fit=())) for _ in range(2))
    spent = []

    def take_round(keys):
        spent.append(round_seconds + (0 if spent else compile_seconds))
        drift = rng.lognormal(0, 0.3)
        for run in (old, new):
            for one in (one for one in run.cases if one.key in keys):
                factor = slowdown if run is new and one.label == "a" else 1
                one.add(Measurement(fit_seconds=drift * factor * rng.lognormal(0, noise)))

    return sample_until_decided(old, new, Rules(), take_round, lambda: sum(spent))


@pytest.mark.parametrize("noise", [0.02, 0.05, 0.3])
def test_looking_again_and_again_adds_no_false_alarms(noise):
    rng = np.random.default_rng(1)
    assert sum(fake_check(rng, 1, noise).exit_code() == 1 for _ in range(200)) <= 2


@pytest.mark.parametrize("noise", [0.05, 0.1])
def test_a_check_confirms_a_quarter_slower_with_more_samples(noise):
    rng = np.random.default_rng(2)
    found = [fake_check(rng, 1.25, noise).findings[0] for _ in range(200)]
    assert sum(one.verdict == Verdict.SLOWER for one in found) >= 196
    assert all(one.samples > LOOKS[0] for one in found if one.verdict == Verdict.SLOWER)


def test_a_slower_case_is_sampled_until_its_memory_is_judged_too():
    rng, (old, new) = np.random.default_rng(5), (result(case(fit=())) for _ in range(2))

    def take_round(keys):
        for run, factor in (old, 1), (new, 1.5):
            sample = Sample(peak_memory_bytes=int(factor * 1e8 * rng.lognormal(0, 0.2)))
            run.cases[0].add(Measurement(fit_seconds=factor, sample=sample))

    (finding,) = sample_until_decided(old, new, Rules(), take_round).findings
    assert (finding.verdict, finding.changes["memory"].verdict) == ("slower", "larger")
    assert finding.samples > LOOKS[1]


def test_quick_cases_as_noisy_as_the_threshold_are_still_cleared():
    rng = np.random.default_rng(3)
    assert sum(fake_check(rng, 1, 0.1).exit_code() == 0 for _ in range(200)) >= 196


@pytest.mark.parametrize(
    ("round_seconds", "rounds"), [(0.1, LOOKS[-1]), (1, Rules.patience + 1), (600, SURE_ROUNDS)]
)
def test_a_hopeless_case_gets_the_rounds_that_time_allows_apart_from_compiling(
    round_seconds, rounds
):
    comparison = fake_check(np.random.default_rng(4), 1, 2, round_seconds, compile_seconds=300)
    assert {(one.verdict, one.samples) for one in comparison.findings} == {
        (Verdict.INCONCLUSIVE, rounds)
    }
