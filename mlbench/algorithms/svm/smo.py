"""The RBF support vector machine, solved to LIBSVM's optimum and stopping rule: one-vs-one for
classes, and ε-SVR for quantities."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from mlbench.algorithms.base import NOT_NEGATIVE, Regressor
from mlbench.algorithms.convergence import warn_if_unconverged
from mlbench.algorithms.svm.expansion import expansion_scores
from mlbench.algorithms.svm.pairs import PairwiseClassifier, class_pairs
from mlbench.algorithms.svm.smo_model import ADVICE, SmoModel
from mlbench.algorithms.svm.solver.binary_smo import PairProblem, PairSolution
from mlbench.algorithms.svm.solver.carried import CarriedKernel, FoldKernel, carry_kernel
from mlbench.algorithms.validation import checked_weights
from mlbench.kernels.rows import Rows, as_matrix, as_rows, take


class SmoStart(NamedTuple):
    """Another fit's β: a row for each row of the coming fit, a column for each of its pairs.

    `kernel` has that fit's kernel values, and `origins` the coming rows' numbers in it. They only
    save time, and are too large to pickle.
    """

    classes: np.ndarray
    beta: sparse.csc_array
    kernel: CarriedKernel | None = None
    origins: np.ndarray | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return SmoStart, (self.classes, self.beta)

    def of_pair(self, first: Any, second: Any) -> np.ndarray:
        known = list(self.classes)
        if first not in known or second not in known:
            return np.zeros(self.beta.shape[0])
        column = class_pairs(len(known)).index((known.index(first), known.index(second)))
        return self.beta[:, [column]].toarray().ravel()


class SmoSvm(SmoModel, PairwiseClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None, start: SmoStart | None = None) -> Self:
        rows, labels = self._training_set(X, y)
        limits = self.C * checked_weights(sample_weight, rows)
        if len(self.classes_) < 2:
            raise ValueError("an SVM needs at least 2 classes, but the rows have 1 class")
        if start is not None and start.beta.shape[0] != len(labels):
            raise ValueError(f"start is for {start.beta.shape[0]} rows, not {len(labels)}")
        members = [np.flatnonzero(labels == c) for c in range(len(self.classes_))]
        pairs = class_pairs(len(members))

        fold = self._fold_kernel(start, rows, labels)

        def pose(at: int) -> PairProblem:
            chosen = np.concatenate([members[c] for c in pairs[at]])
            signs = np.where(labels[chosen] == pairs[at][0], 1.0, -1.0)
            guess = start.of_pair(*self.classes_[[*pairs[at]]])[chosen] if start else None
            known = fold.of_pair(pairs[at], chosen, guess) if fold and guess is not None else None
            return PairProblem(chosen, signs, limits[chosen], guess, known=known)

        sizes = [len(members[a]) + len(members[b]) for a, b in pairs]
        self._keep_model(rows, labels, self._solve(rows, sizes, pose))
        self._training: tuple[Rows, np.ndarray] | None = rows, labels
        self._carried: CarriedKernel | None = None
        self.work_["support_vectors"] = len(self.support_)
        warn_if_unconverged(self, ADVICE)
        return self

    def warm_state(self, rows: np.ndarray | None = None) -> SmoStart:
        """A `start` for a fit on these of this model's training rows (by default all)."""
        if rows is None:
            return SmoStart(self.classes_, self._beta.tocsc())
        if self._training and self.cache != "none" and not isinstance(self.gamma, str):
            room = self.cache_size * 2**20
            self._carried = carry_kernel(*self._training, self._beta, self.gamma_, room)
        self._training = None
        origins = np.arange(self._beta.shape[0])[rows]
        return SmoStart(self.classes_, self._beta[rows].tocsc(), self._carried, origins)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | dict.fromkeys(state.keys() & {"_training", "_carried"})

    def _fold_kernel(
        self, start: SmoStart | None, rows: Rows, labels: np.ndarray
    ) -> FoldKernel | None:
        if not (start and start.kernel and start.kernel.gamma == self.gamma):
            return None
        assert start.origins is not None
        is_same = np.array_equal(start.classes, self.classes_)
        return FoldKernel(start.kernel, start.origins, rows, labels) if is_same else None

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

    def _keep_model(self, rows: Rows, labels: np.ndarray, solutions: list[PairSolution]) -> None:
        supports = [solution.support for solution in solutions]
        ends = np.cumsum([0, *map(len, supports)])
        values = np.concatenate([solution.beta for solution in solutions])
        shape = (len(labels), len(solutions))
        self._beta = sparse.csc_array((values, np.concatenate(supports), ends), shape).tocsr()
        self._biases = np.array([solution.bias for solution in solutions])
        support = np.flatnonzero(np.diff(self._beta.indptr))
        self.support_ = support[np.argsort(labels[support], kind="stable")]
        self.n_support_ = np.bincount(labels[support], minlength=len(self.classes_))
        self.support_vectors_ = as_matrix(take(rows, self.support_))

    def _pair_scores(self, X: Any) -> np.ndarray:
        queries = self._new_rows(X)
        beta: Any = as_rows(self._beta[self.support_])
        basis = as_rows(self.support_vectors_)
        return expansion_scores(basis, beta, self.gamma_, queries, self._value_type) + self._biases


class SmoSvr(SmoModel, Regressor):
    """Errors within `epsilon` cost nothing. It, `C` and `tol` are in the target's unit."""

    leak_free_tol = 1e-5
    _parameter_constraints: ClassVar = SmoModel._parameter_constraints | {"epsilon": [NOT_NEGATIVE]}

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        epsilon: float = 0.1,
        tol: float = 1e-3,
        cache: str = "rows",
        cache_size: float = 1000,
    ) -> None:
        super().__init__(C, gamma, tol, cache, cache_size)
        self.epsilon = epsilon

    def fit(self, X: Any, y: Any, sample_weight: Any = None, start: Any = None) -> Self:
        rows, targets = self._training_set(X, y)
        limits, count = self.C * checked_weights(sample_weight, rows), len(targets)
        if start is not None and len(start) != count:
            raise ValueError(f"start is for {len(start)} rows, not {count}")
        origin = targets[limits.argmax()]  # only the bias depends on it
        problem = PairProblem(
            np.arange(count), targets - origin, limits, start, float(self.epsilon)
        )
        [solution] = self._solve(rows, [count], lambda _: problem)
        self.support_, self.dual_coef_ = solution.support, solution.beta[None]
        self.support_vectors_ = as_matrix(take(rows, self.support_))
        self.intercept_, self._count = np.array([solution.bias + origin]), count
        self.work_["support_vectors"] = len(self.support_)
        warn_if_unconverged(self, ADVICE)
        return self

    def warm_state(self, rows: np.ndarray | None = None) -> np.ndarray:
        """A `start` for a fit on these of this model's training rows (by default all)."""
        beta = np.zeros(self._count)
        beta[self.support_] = self.dual_coef_[0]
        return beta if rows is None else beta[rows]

    def predict(self, X: Any) -> np.ndarray:
        queries, basis = self._new_rows(X), as_rows(self.support_vectors_)
        beta: Any = as_rows(sparse.csr_array(self.dual_coef_.T))
        scores = expansion_scores(basis, beta, self.gamma_, queries, self._value_type)
        return scores[:, 0] + self.intercept_
