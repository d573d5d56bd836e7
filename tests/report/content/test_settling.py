"""What an inconclusive verdict advises does settle it."""

import re

import numpy as np
import pytest

from mlbench.report.content.gate.settling import ways_to_settle
from mlbench.results.gate.change import Verdict
from mlbench.results.gate.comparison import compare_results
from mlbench.results.gate.rules import Rules
from tests.results.made_up import case, result


def judged(ratio, repeats, rules):
    """The noise is the same at any number of repeats."""
    spread = np.linspace(-1, 1, repeats)
    noise = np.exp(0.12 * spread / spread.std(ddof=1))
    old, new = (
        result(case(fit=list(times), predict=[1e-6] * repeats))
        for times in (noise, ratio * noise[::-1])
    )
    (finding,) = (comparison := compare_results(old, new, rules)).findings
    return finding.verdict, " ".join(ways_to_settle(finding, comparison))


@pytest.mark.parametrize("ratio", [0.85, 1.0, 1.05, 1.2])
def test_the_repeats_or_the_threshold_that_it_names_give_a_verdict(ratio):
    verdict, advice = judged(ratio, 4, Rules())
    assert verdict == Verdict.INCONCLUSIVE
    repeats = int(re.search(r"--repeats (\d+)", advice)[1])
    verdict, advice_then = judged(ratio, repeats, Rules())
    assert (verdict != Verdict.INCONCLUSIVE, advice_then) == (True, "")
    assert judged(ratio, repeats // 2, Rules())[0] == Verdict.INCONCLUSIVE
    if found := re.search(r"--threshold (\d+)%", advice):
        assert judged(ratio, 4, Rules(int(found[1]) / 100))[0] == Verdict.UNCHANGED


def test_check_is_advised_of_rounds_while_it_has_any_left():
    assert "--patience 50, for about" in judged(1.0, 4, Rules(paired=True))[1]
    assert "quieter machine" in judged(1.09, 4, Rules(paired=True))[1]
