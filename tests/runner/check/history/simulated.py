"""A history whose figures are drawn, so that the search is tested without a clock or git."""

import math
from dataclasses import dataclass, field

import numpy as np

from mlbench.results.gate.history import CommitRecord
from mlbench.results.gate.rules import Rules
from mlbench.results.record import Measurement, Sample
from mlbench.runner.check.history.bisection import Bisection
from mlbench.runner.check.history.findings import gather
from tests.results.made_up import case

KEY = case("model").key


@dataclass
class Simulation:
    """`time`, `memory` and `error` have the factor by which each of some commits changes them.

    The machine drifts by 30% between rounds, and spoils one time in twenty by 50%.
    """

    commits: int = 200
    time: dict = field(default_factory=dict)
    memory: dict = field(default_factory=dict)
    error: dict = field(default_factory=dict)
    broken: set = field(default_factory=set)
    versions: list | None = None
    noise: float = 0.03
    seed: int = 0
    stop_after: float = math.inf
    runs: list = field(default_factory=list)

    def search(self):
        self.rng, self.runs = np.random.default_rng(self.seed), []
        versions = {KEY: self.versions or list(range(self.commits + 1))}
        search = Bisection(versions, lambda places: _Timing(self, places), Rules())
        try:
            search.run()
            is_complete = True
        except KeyboardInterrupt:
            search.give_up()
            is_complete = False
        commits = [
            CommitRecord(hash=str(at), subject=f"No. {at}") for at in range(self.commits + 1)
        ]
        history = gather([*search.tracks.values()], {KEY: case("model")}, commits, search.rules)
        history.complete = is_complete
        return history


def named(history):
    return {(int(step.commit), step.measure) for step in history.steps}


def _level(factors, commit):
    return math.prod(factor for at, factor in factors.items() if at <= commit)


class _Timing:
    def __init__(self, simulation, places):
        self.simulation, self.places = simulation, places
        self.rows = [{KEY: case("model", fit=())} for _ in places]

    def take(self, keys, most_turns):
        given, rng = self.simulation, self.simulation.rng
        machine = rng.lognormal(0, 0.3)
        for commit, rows in zip(self.places, self.rows):
            if len(given.runs) >= given.stop_after:
                raise KeyboardInterrupt
            given.runs.append(commit)
            if commit in given.broken:
                rows[KEY].status = "failed"
                continue
            luck = machine * rng.lognormal(0, given.noise) * (1.5 if rng.random() < 0.05 else 1)
            peak = 50e6 * _level(given.memory, commit) + rng.uniform(0, 2e6)
            error = 0.1 * _level(given.error, commit)
            sample = Sample(peak_memory_bytes=int(peak), error=error, test_rows=1000)
            seconds = 0.05 * _level(given.time, commit) * luck
            rows[KEY].add(Measurement(fit_seconds=seconds, sample=sample))

    def trouble(self, at, key):
        return "it crashes" if self.places[at] in self.simulation.broken else None
