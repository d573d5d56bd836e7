"""Grow a sequence of trees, in as many stretches as the caller likes."""

from typing import Any

import numpy as np

from mlbench.algorithms.trees.boost.features.bundles import bundles_of
from mlbench.algorithms.trees.boost.features.table import CodedTable
from mlbench.algorithms.trees.boost.growth import state
from mlbench.algorithms.trees.boost.growth.cuts import CUT
from mlbench.algorithms.trees.boost.growth.lockstep import run_in_lockstep
from mlbench.algorithms.trees.boost.growth.losses import Targets, total_loss
from mlbench.algorithms.trees.boost.growth.shards import Shard, costs_of, shards_of
from mlbench.algorithms.trees.boost.growth.state import Settings
from mlbench.algorithms.trees.boost.growth.steps import Booster, take_steps
from mlbench.algorithms.trees.boost.nodes import TreeArrays, joined_trees
from mlbench.kernels.parallel import thread_count
from mlbench.kernels.products import aligned_zeros

_COST_A_THREAD, _BUNDLES_A_THREAD = 15_000, 2
_COST_A_PAUSE = 300_000_000


class Layout:
    """A table, ready for any number of sequences to grow on. One sequence can keep `threads` busy,
    and `steps` splits take a fraction of a second."""

    def __init__(self, table: CodedTable) -> None:
        self.table, self._bundles = table, bundles_of(table)
        costs = costs_of(table, self._bundles)
        worthwhile = min(costs.sum() // _COST_A_THREAD, len(costs) // _BUNDLES_A_THREAD)
        self.threads = max(1, min(thread_count(), int(worthwhile)))
        self.steps = max(1, int(_COST_A_PAUSE // (costs.sum() + table.height)))
        self._shards: dict[int, list[Shard]] = {}

    def shards(self, threads: int) -> list[Shard]:
        if threads not in self._shards:
            self._shards[threads] = shards_of(self.table, self._bundles, threads)
        return self._shards[threads]


class Boosting:
    """`start` is each output's score before any tree.

    With `held_back` rows it stops when their loss no longer falls, and keeps no trees.
    """

    def __init__(
        self,
        layout: Layout,
        threads: int,
        settings: Settings,
        start: np.ndarray,
        targets: Targets,
        held_back: Targets | None = None,
    ) -> None:
        self._layout, self._outputs, self._stretches = layout, len(start), list[TreeArrays]()
        self._settings = settings if held_back else settings._replace(patience=0)
        self._boosters = [
            Booster(
                self._settings,
                layout.table.columns,
                targets,
                held_back or targets,
                state.new_scores(start, len(targets.values)),
                state.new_progress(),
                state.new_trees(1, settings.most_leaves),
            )
            for _ in range(threads)
        ]
        self._progress = self._boosters[0].progress[0]
        self._states = self._new_states()

    @property
    def rounds(self) -> int:
        return int(self._progress["trees"]) // self._outputs

    @property
    def best_rounds(self) -> int:
        """Those that gave the lowest held-back loss so far."""
        return int(self._progress["best_trees"]) // self._outputs

    @property
    def is_finished(self) -> bool:
        has_stalled = 0 < self._settings.patience <= self.rounds - self.best_rounds
        return has_stalled or self.rounds == self._settings.rounds

    @property
    def work(self) -> dict[str, int]:
        return {
            "grown_trees": int(self._progress["trees"]),
            "summed_rows": int(self._progress["summed_rows"]),
        }

    def total_loss(self) -> float:
        return total_loss(self._boosters[0].targets, self._boosters[0].scores)

    def trees(self) -> TreeArrays:
        return joined_trees(self._stretches)

    def grow_to(self, rounds: int) -> None:
        """Or to the settings' limit."""
        settings = self._settings._replace(rounds=min(rounds, self._settings.rounds))
        if settings.rounds <= self.rounds:
            return
        boosters = [booster._replace(settings=settings) for booster in self._boosters]
        if not settings.patience:
            count = (settings.rounds - self.rounds) * self._outputs
            self._stretches.append(state.new_trees(count, settings.most_leaves))
            boosters[0] = boosters[0]._replace(trees=self._stretches[-1])
        if not self._run(boosters):
            self._progress["leaves"] = 0  # the tree is begun again, in one thread
            del self._boosters[1:]
            self._states = self._new_states()
            self._run(boosters[:1])

    def _new_states(self) -> list[tuple[Any, ...]]:
        size, leaves = len(self._boosters[0].targets.values), self._settings.most_leaves
        return [
            (shard, state.new_row_state(size, leaves), state.new_tree_state(shard, leaves))
            for shard in self._layout.shards(len(self._boosters))
        ]

    def _run(self, boosters: list[Booster]) -> bool:
        shared = self._layout.steps, aligned_zeros((2, len(boosters), 2), CUT)
        tasks = [(*shared, booster, *own) for booster, own in zip(boosters, self._states)]
        return run_in_lockstep(take_steps, tasks)
