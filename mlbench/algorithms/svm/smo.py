"""The RBF support vector machine, one-vs-one, solved to LIBSVM's optimum and stopping rule."""

import functools
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import psutil
from scipy import sparse
from sklearn.utils._param_validation import StrOptions

from mlbench.algorithms.base import POSITIVE, is_table
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.svm.binary_smo import PairProblem, PairSolution, solve_binary
from mlbench.algorithms.svm.expansion import expansion_scores
from mlbench.algorithms.svm.kernel_matrix import Rbf
from mlbench.algorithms.svm.pairs import GAMMA, PairwiseClassifier, class_pairs, resolve_gamma
from mlbench.algorithms.svm.short_rows import has_short_rows
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.distances import Space
from mlbench.kernels.parallel import each, thread_count
from mlbench.kernels.rbf import rbf_spaces
from mlbench.kernels.rows import Rows, as_matrix, as_rows, take


class SmoStart(NamedTuple):
    """Another fit's β: a row for each row of the coming fit, a column for each of its pairs."""

    classes: np.ndarray
    beta: sparse.csc_array

    def of_pair(self, first: Any, second: Any) -> np.ndarray:
        known = list(self.classes)
        if first not in known or second not in known:
            return np.zeros(self.beta.shape[0])
        column = class_pairs(len(known)).index((known.index(first), known.index(second)))
        return self.beta[:, [column]].toarray().ravel()


class SmoSvm(PairwiseClassifier):
    """An exact RBF SVM. `cache` keeps every kernel row that was computed ("full"), the most recent
    `cache_size` MB of them ("rows"), or none; all three give the same model."""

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, start: SmoStart | None = None) -> Self:
        rows, labels = self._training_set(X, y)
        limits = self.C * checked_weights(sample_weight, rows)
        if len(self.classes_) < 2:
            raise ValueError("an SVM needs at least 2 classes, but the rows have 1 class")
        if start is not None and start.beta.shape[0] != len(labels):
            raise ValueError(f"start is for {start.beta.shape[0]} rows, not {len(labels)}")
        self.gamma_ = resolve_gamma(self.gamma, rows)
        members = [np.flatnonzero(labels == c) for c in range(len(self.classes_))]
        pairs = class_pairs(len(members))
        together = min(thread_count(), len(pairs))
        largest = sorted(len(members[a]) + len(members[b]) for a, b in pairs)[-together:]

        @functools.cache
        def space_for(value_type: Any) -> Space:
            self._check_room(largest, value_type)
            return rbf_spaces(self.gamma_, rows, value_type=value_type)[0]

        def rbf_of(count: int, value_type: Any) -> Rbf:
            kept_rows = self._kept_rows(count, together, value_type)
            if self.cache == "rows" and value_type == np.float32:
                kept_rows *= not has_short_rows(space_for(value_type))
            return Rbf(space_for(value_type), value_type, kept_rows)

        def solve(pair: tuple[int, int]) -> PairSolution:
            chosen = np.concatenate([members[c] for c in pair])
            signs = np.where(labels[chosen] == pair[0], 1.0, -1.0)
            guess = start.of_pair(*self.classes_[[*pair]])[chosen] if start else None
            problem = PairProblem(chosen, signs, limits[chosen], guess)
            return solve_binary(functools.partial(rbf_of, len(chosen)), problem, float(self.tol))

        space_for(np.float32)  # once, and by all the threads
        solutions = each(solve, pairs)
        self._keep_model(rows, labels, solutions)
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        self.objective_ = sum(solution.objective for solution in solutions)
        self.converged_ = all(solution.converged for solution in solutions)
        self.work_ = {
            "iterations": int(self.n_iter_.sum()),
            "working_sets": sum(solution.working_sets for solution in solutions),
            "kernel_values": sum(solution.kernel_values for solution in solutions),
            "support_vectors": len(self.support_),
        }
        warn_if_unconverged(self, "Scale the columns, lower C, or raise tol.")
        return self

    def _keeps_dense(self, shape: tuple[int, int], nonzeros: int) -> bool:
        return super()._keeps_dense(shape, nonzeros) or is_table(shape, nonzeros)

    def warm_state(self, rows: np.ndarray | None = None) -> SmoStart:
        """A `start` for a fit on these of this model's training rows (by default all)."""
        return SmoStart(self.classes_, (self._beta if rows is None else self._beta[rows]).tocsc())

    @property
    def dual_coef_(self) -> np.ndarray:
        """As in scikit-learn: (classes − 1, support vectors)."""
        beta = self._beta[self.support_].tocoo()
        first, second = np.array(class_pairs(len(self.classes_)))[beta.col].T
        table = np.zeros((len(self.classes_) - 1, len(self.support_)))
        table[np.where(beta.data > 0, second - 1, first), beta.row] = beta.data
        return self._orientation * table

    @property
    def intercept_(self) -> np.ndarray:
        return self._orientation * self._biases

    @property
    def _orientation(self) -> int:
        """scikit-learn reports a lone pair from its second class's side."""
        return -1 if len(self.classes_) == 2 else 1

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

    def _keep_model(self, rows: Rows, labels: np.ndarray, solutions: list[PairSolution]) -> None:
        supports = [solution.support for solution in solutions]
        ends = np.cumsum([0, *map(len, supports)])
        values = np.concatenate([solution.beta for solution in solutions])
        shape = (len(labels), len(solutions))
        self._beta = sparse.csc_array((values, np.concatenate(supports), ends), shape).tocsr()
        self._biases = np.array([solution.bias for solution in solutions])
        self._value_type = np.result_type(*{solution.value_type for solution in solutions})
        support = np.flatnonzero(np.diff(self._beta.indptr))
        self.support_ = support[np.argsort(labels[support], kind="stable")]
        self.n_support_ = np.bincount(labels[support], minlength=len(self.classes_))
        self.support_vectors_ = as_matrix(take(rows, self.support_))

    def _pair_scores(self, X: Any) -> np.ndarray:
        queries = self._new_rows(X)
        beta: Any = as_rows(self._beta[self.support_])
        basis = as_rows(self.support_vectors_)
        return expansion_scores(basis, beta, self.gamma_, queries, self._value_type) + self._biases
