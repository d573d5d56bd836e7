"""The ways to run one model on one problem: its threads, the layout of its rows, its solver."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from scipy import sparse
from threadpoolctl import ThreadpoolController

from mlbench.experiment.prepare.preprocessor import is_too_sparse_for_an_array
from mlbench.peers.library import Library, Problem
from mlbench.runner.child.split_cache import View

# NumPy and SciPy each bring a BLAS, whose idle threads spin while the other's work.
Threads = Literal["all", "BLAS on one", "SciPy's BLAS on one", "one"]
# Some classes, such as CatBoost's, know only SciPy's older type for sparse rows.
Layout = Literal["as given", "csr_matrix", "dense"]

_MOST_CELLS = 10**8
# Models take memory for each column, so wide rows are made dense only if they are fairly full.
_NARROW_COLUMNS = 1000
_MOST_WIDE_CELLS_A_VALUE = 4


@dataclass(frozen=True)
class Setup:
    """Sparse rows are converted to `layout` inside the model's times.

    `predict_threads` is None if the model predicts on the threads that it was fitted on.
    """

    threads: Threads = "all"
    layout: Layout = "as given"
    solver: str | None = None
    predict_threads: Threads | None = None

    def for_predicting(self) -> Setup:
        return replace(self, threads=self.predict_threads or self.threads, predict_threads=None)

    def pose(self, problem: Problem) -> Problem:
        return replace(
            problem,
            threads=1 if self.threads == "one" else problem.threads,
            sparse=problem.sparse and self.layout != "dense",
            solver=self.solver,
        )

    def lay_out(self, X: Any) -> Any:
        if self.layout == "as given" or not sparse.issparse(X):
            return X
        return X.toarray() if self.layout == "dense" else sparse.csr_matrix(X)

    def limit_threads(self) -> AbstractContextManager[Any]:
        if self.threads == "all":
            return nullcontext()
        pools = ThreadpoolController()
        if self.threads == "BLAS on one":
            pools = pools.select(user_api="blas")
        elif self.threads == "SciPy's BLAS on one":
            pools = pools.select(filepath=_scipys_blas(pools))
        return pools.limit(limits=1)

    def describe(self, problem: Problem) -> dict[str, str]:
        threads = self._describe_threads(problem)
        if self.predict_threads:
            threads += f", predict {self.for_predicting()._describe_threads(problem)}"
        layout = "sparse" if self.pose(problem).sparse else "dense"
        rows = {"rows": layout} if problem.sparse else {}
        return {"threads": threads} | rows | ({"solver": self.solver} if self.solver else {})

    def _describe_threads(self, problem: Problem) -> str:
        count = str(self.pose(problem).threads)
        return count if self.threads in ("all", "one") else f"{count} ({self.threads})"


AS_GIVEN = Setup()


def _scipys_blas(pools: ThreadpoolController) -> list[str]:
    """Its wheels keep their own in `scipy.libs`, or on macOS in `scipy/.dylibs`."""
    paths = [Path(pool["filepath"]) for pool in pools.select(user_api="blas").info()]
    return [str(path) for path in paths if {"scipy.libs", "scipy"} & set(path.parts[-3:-1])]


def may_be_dense(view: View) -> bool:
    """Whether its sparse rows would make an array that is in proportion to them."""
    parts = [part.X for part in (view.train, view.test) if part]
    rows, columns = sum(X.shape[0] for X in parts), view.train.X.shape[1]
    cells, values = rows * columns, sum(X.nnz for X in parts)
    is_too_wide = columns > _NARROW_COLUMNS and cells > _MOST_WIDE_CELLS_A_VALUE * values
    is_too_large = cells > _MOST_CELLS or is_too_sparse_for_an_array(rows, columns, values)
    return not (is_too_wide or is_too_large)


def candidates(
    library: Library, algorithm: str, problem: Problem, view: View, first: Setup
) -> list[Setup]:
    """Every setup worth trying, the plainest first. `first` has a layout that works."""
    layouts = [first.layout]
    if problem.sparse and first.layout != "dense" and may_be_dense(view):
        layouts.append("dense")
    threads: list[Threads] = ["all"]
    if problem.threads > 1:
        threads += ["BLAS on one", "one"]
        if _scipys_blas(ThreadpoolController()):
            threads.append("SciPy's BLAS on one")
    return [
        Setup(count, layout, solver)
        for layout in layouts
        for solver in library.solvers(algorithm, Setup(layout=layout).pose(problem)) or [None]
        for count in threads
    ]
