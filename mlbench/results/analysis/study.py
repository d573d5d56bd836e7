"""Whether algorithms differ over several datasets.

Friedman's test asks whether any do. If so, Wilcoxon's signed-rank test compares each pair, and
Holm's correction keeps the chance of any false difference at 5%.

Demšar, "Statistical comparisons of classifiers over multiple data sets", JMLR 7, 2006.
Benavoli, Corani and Mangili, "Should we really use post-hoc tests based on mean-ranks?", JMLR 17,
2016.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from mlbench.results.analysis.ranks import Standing, leagues, losses, standings
from mlbench.results.analysis.ratios import CONFIDENCE
from mlbench.results.record import Result

LEVEL = 1 - CONFIDENCE


@dataclass(frozen=True)
class PairTest:
    statistic: float
    p_value: float
    corrected: float


@dataclass(frozen=True)
class Tests:
    """`friedman` is χ² and its p-value, for three algorithms or more. `pairs` is by position, with
    the lower first, and is empty if there are fewer than `least_datasets`."""

    friedman: tuple[float, float] | None
    pairs: dict[tuple[int, int], PairTest]
    least_datasets: int

    def differ(self, first: int, second: int) -> bool:
        pair = self.pairs.get((min(first, second), max(first, second)))
        any_differ = self.friedman is None or self.friedman[1] < LEVEL
        return any_differ and pair is not None and pair.corrected < LEVEL


@dataclass(frozen=True)
class Study:
    standings: list[Standing]
    tests: Tests

    @property
    def order(self) -> list[int]:
        """The algorithms' positions, from the best mean rank to the worst."""
        return sorted(range(len(self.standings)), key=lambda at: self.standings[at].by_score)

    def alike_runs(self) -> list[range]:
        """The longest stretches of `order` in which no two algorithms differ."""
        order, runs = self.order, list[range]()
        for start in range(len(order)):
            stop = start + 1
            while stop < len(order) and not any(
                self.tests.differ(order[stop], earlier) for earlier in order[start:stop]
            ):
                stop += 1
            if stop - start > 1 and not (runs and stop <= runs[-1].stop):
                runs.append(range(start, stop))
        return runs


def studies(result: Result) -> list[Study]:
    """Each algorithm counts once, as ours if we have it: its copies would skew the ranks."""
    found = []
    for league in leagues(result):
        rows = {}
        for cases in sorted(league, key=lambda cases: cases[0].library == "mlbench"):
            rows[cases[0].key[:2]] = cases
        chosen = [rows[key] for key in dict.fromkeys(cases[0].key[:2] for cases in league)]
        found.append(
            Study(standings(chosen, result), compare_over_datasets(losses(chosen, result)))
        )
    return found


def compare_over_datasets(losses: np.ndarray) -> Tests:
    """`losses` has shape (algorithms, datasets), and is infinite where one did not finish."""
    from scipy import stats  # slow to import

    finite = np.isfinite(losses)
    losses = np.where(finite, losses, 3 * np.abs(losses[finite]).max() + 1)
    friedman = None
    if len(losses) >= 3:
        all_tie = not np.ptp(losses, axis=0).any()
        chi_squared, p_value = (0, 1) if all_tie else stats.friedmanchisquare(*losses)
        friedman = float(chi_squared), float(p_value)
    pairs = list(itertools.combinations(range(len(losses)), 2))
    # Winning on all n datasets has a two-sided p-value of 2 / 2ⁿ.
    least = math.floor(math.log2(2 * max(len(pairs), 1) / LEVEL)) + 1
    if losses.shape[1] < least or not pairs:
        return Tests(friedman, {}, least)
    # As in Demšar, a tie counts half for each side. Rounding makes equal gaps equal.
    gaps = ([float(f"{gap:.7g}") for gap in losses[a] - losses[b]] for a, b in pairs)
    tests = [stats.wilcoxon(one, zero_method="zsplit") for one in gaps]
    corrected = holm(np.array([test.pvalue for test in tests]))
    found = (PairTest(float(t.statistic), float(t.pvalue), p) for t, p in zip(tests, corrected))
    return Tests(friedman, dict(zip(pairs, found)), least)


def holm(p_values: np.ndarray) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()
