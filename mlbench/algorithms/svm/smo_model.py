"""What the exact SVMs for classes and for quantities share: parameters, the cache, and counts."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import psutil
from sklearn.utils._param_validation import StrOptions

from mlbench.algorithms.base import POSITIVE, Supervised, is_table
from mlbench.algorithms.sharing import is_sharing, shared
from mlbench.algorithms.svm.pairs import GAMMA, resolve_gamma
from mlbench.algorithms.svm.solver.binary_smo import PairProblem, PairSolution, solve_binary
from mlbench.algorithms.svm.solver.kernel_matrix import Rbf, WholeMatrix
from mlbench.algorithms.svm.solver.short_rows import has_short_rows
from mlbench.kernels.distances import Space
from mlbench.kernels.parallel import each, thread_count
from mlbench.kernels.rbf import rbf_spaces
from mlbench.kernels.rows import Rows

ADVICE = "Scale the columns, lower C, or raise tol."
_MOST_WHOLE_ROWS, _SHARE_FOR_A_FOLD = 3000, 0.25


class SmoModel(Supervised):
    """`cache` keeps every kernel row that was computed ("full"), the most recent `cache_size` MB of
    them ("rows"), or none; all three give the same model. "rows" keeps none of short dense rows,
    whose kernel values are quicker to compute than to read."""

    leak_free_tol = 1e-4
    _parameter_constraints: ClassVar = {
        "C": [POSITIVE],
        "gamma": GAMMA,
        "tol": [POSITIVE],
        "cache": [StrOptions({"full", "rows", "none"})],
        "cache_size": [POSITIVE],
    }

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        tol: float = 1e-3,
        cache: str = "rows",
        cache_size: float = 1000,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.tol = tol
        self.cache = cache
        self.cache_size = cache_size

    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        return super()._keeps_dense(shape, nonzeros) or is_table(shape, nonzeros)

    def _solve(
        self, rows: Rows, sizes: Sequence[int], pose: Callable[[int], PairProblem]
    ) -> list[PairSolution]:
        """Solve a problem of each size, which `pose` gives by its number."""
        self.gamma_, together = resolve_gamma(self.gamma, rows), min(thread_count(), len(sizes))

        @functools.cache
        def space_for(value_type: Any) -> Space:
            self._check_room(sorted(sizes)[-together:], value_type)
            return rbf_spaces(self.gamma_, rows, value_type=value_type)[0]

        wholes = self._whole_matrices(sizes)

        def rbf_of(at: int, value_type: Any) -> Rbf:
            if wholes and value_type == np.float32:
                return Rbf(space_for(value_type), value_type, sizes[at], wholes[at])
            kept_rows = self._kept_rows(sizes[at], together, value_type)
            if self.cache == "rows" and value_type == np.float32:
                kept_rows *= not has_short_rows(space_for(value_type))
            return Rbf(space_for(value_type), value_type, kept_rows)

        def solve(at: int) -> PairSolution:
            return solve_binary(functools.partial(rbf_of, at), pose(at), float(self.tol))

        space_for(np.float32)  # once, and by all the threads
        solutions = each(solve, range(len(sizes)))
        self._value_type = np.result_type(*{solution.value_type for solution in solutions})
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        self.objective_ = sum(solution.objective for solution in solutions)
        self.converged_ = all(solution.converged for solution in solutions)
        self.work_ = {
            "iterations": int(self.n_iter_.sum()),
            "working_sets": sum(solution.working_sets for solution in solutions),
            "kernel_values": sum(solution.kernel_values for solution in solutions),
        }
        return solutions

    def _whole_matrices(self, sizes: Sequence[int]) -> list[WholeMatrix] | None:
        """In a search, small problems keep their whole kernel matrices for the next C."""
        room = _SHARE_FOR_A_FOLD * self.cache_size * 2**20
        is_small = max(sizes) <= _MOST_WHOLE_ROWS and 4 * sum(size**2 for size in sizes) <= room
        if not (is_sharing() and is_small) or self.cache == "none":
            return None
        memory = shared("kernel memory", None, lambda: [WholeMatrix() for _ in sizes])

        def emptied() -> list[WholeMatrix]:
            for matrix in memory:
                matrix.is_filled = False
            return memory

        return shared("kernel values", self.gamma_, emptied)

    def _check_room(self, largest_pairs: list[int], value_type: Any) -> None:
        needed = np.dtype(value_type).itemsize * sum(size**2 for size in largest_pairs)
        if self.cache == "full" and needed > (free := psutil.virtual_memory().available):
            raise MemoryError(
                f"cache 'full' may need {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free."
                " Use cache 'rows', which gives the same model within cache_size."
            )

    def _kept_rows(self, count: int, together: int, value_type: Any) -> int:
        room = 0.75 * self.cache_size * 2**20  # the rest is for `KernelMatrix.within`
        affordable = int(room / (together * count * np.dtype(value_type).itemsize))
        return {"full": count, "rows": min(count, affordable), "none": 0}[self.cache]
