"""Hold each peer's time in a result against the best that plain calls to its library give.

    python -m benchmarks.peers_by_hand RESULT.json [RESULT.json ...]

Every choice of threads, layout and solver runs in a fresh process. Only the rows and the starting
centres come from mlbench: its adapters and its tuning are not used. A choice is stopped once it
is too slow to matter. Run it where the results were made, on a quiet machine. It exits 1 if
mlbench's time for a peer, fit and predict together, is over 1.3 times the best by hand, in which
each of the two has its own best threads.
"""

import itertools
import math
import multiprocessing
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from joblib import parallel_config
from scipy import sparse
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from mlbench.experiment.config.model import Config
from mlbench.experiment.planning.parameters import signature_of
from mlbench.experiment.prepare.sources import load_prepared
from mlbench.results import storage
from mlbench.results.analysis.timing import median_time
from mlbench.results.record import CaseResult, Result
from mlbench.runner.child.models import params_for
from mlbench.runner.child.split_cache import SplitCache
from mlbench.runner.protocol import Job

TARGET = 1.3
PACKAGES = {"sklearn": "sklearn", "onedal": "sklearnex", "faiss": "faiss"}
SOLVERS = {
    ("sklearn", "kmeans.lloyd"): ["lloyd", "elkan"],
    ("sklearn", "knn.brute"): ["brute", "kd_tree"],
    ("onedal", "knn.brute"): ["brute", "kd_tree"],
    ("sklearn", "logistic.lbfgs"): ["lbfgs", "newton-cg", "newton-cholesky"],
    ("sklearn", "logistic.dcd"): ["primal", "dual"],
}
ONE_THREAD = {("sklearn", "svm.smo"), ("sklearn", "tree.c45")}
WITHOUT_BLAS = {"forest.random", "logistic.sgd", "logistic.dcd", "svm.linear", "knn.ball_tree"}
MOST_DENSE_CELLS = 10**8
REPEAT_SECONDS = 0.5
MOST_REPEATS = 5


@dataclass(frozen=True)
class Task:
    library: str
    algorithm: str
    params: dict[str, Any]
    seed: int
    X: Any
    y: np.ndarray
    test: Any


@dataclass(frozen=True)
class Choice:
    threads: int
    blas_threads: int
    densify: bool
    solver: str | None

    def __str__(self) -> str:
        words = [f"threads {self.threads}", f"BLAS {self.blas_threads}", self.solver]
        return ", ".join(filter(None, [*words, "dense" * self.densify]))


def choices(task: Task, most: int) -> Iterator[Choice]:
    key, is_sparse = (task.library, task.algorithm), sparse.issparse(task.X)
    threads = [(most, 1), (most, most), (1, 1)]
    if key in ONE_THREAD:
        threads = [(1, 1)]
    elif task.algorithm in WITHOUT_BLAS:
        threads = [(most, 1), (1, 1)]
    layouts = [True, False] if is_sparse and math.prod(task.X.shape) < MOST_DENSE_CELLS else [False]
    solvers = SOLVERS.get(key) or [None]
    for densify, solver, counts in itertools.product(layouts, solvers, dict.fromkeys(threads)):
        needs_dense = task.library == "faiss" or solver == "kd_tree" or "ball" in task.algorithm
        if densify or not (is_sparse and needs_dense):
            yield Choice(*counts, densify, solver)


def estimator(task: Task, choice: Choice) -> Any:
    p, jobs, solver, seed = task.params, choice.threads, choice.solver, task.seed
    variant = task.algorithm.partition(".")[2]
    limits = {name: p.get(name) for name in ("tol", "max_iter")}
    alpha = p.get("alpha", 0) / (2 if task.y.max() == 1 else 1)  # one vector for two classes

    def make(module: str, name: str, **params: Any) -> Any:
        model = getattr(import_module(f"{PACKAGES[task.library]}.{module}"), name)(**params)
        return model.set_params(n_jobs=jobs) if task.library == "onedal" else model

    match task.algorithm:
        case "kmeans.lloyd" | "kmeans.elkan":
            shared = {name: p[name] for name in ("n_clusters", "init", "max_iter")}
            return make("cluster", "KMeans", n_init=1, tol=0, algorithm=solver or variant, **shared)
        case "knn.brute" | "knn.ball_tree":
            search = {"n_neighbors": p["n_neighbors"], "algorithm": solver or variant}
            return make("neighbors", "KNeighborsClassifier", n_jobs=jobs, **search)
        case "logistic.lbfgs":
            if task.library == "onedal" and (choice.densify or not sparse.issparse(task.X)):
                limits["tol"] *= len(task.y)  # its test is on the summed loss
            posed = {"alpha": alpha * len(task.y), "solver": solver or variant}
            return make("linear_model", "LogisticRegression", **posed, **limits)
        case "logistic.sgd":
            limits["tol"] = None
            return SGDClassifier("log_loss", alpha=alpha, n_jobs=jobs, random_state=seed, **limits)
        case "logistic.dcd":
            limits["tol"] /= 1 if solver == "dual" else 100  # for the same accuracy
            binary = LogisticRegression(
                solver="liblinear",
                dual=solver == "dual",
                alpha=1 / p["C"],
                random_state=seed,
                **limits,
            )
            return OneVsRestClassifier(binary, n_jobs=jobs)
        case "svm.smo":
            whole = 8 * len(task.y) ** 2 / 2**20 if p["cache"] == "full" else 0
            kernel = {name: p[name] for name in ("C", "gamma", "tol")}
            return make("svm", "SVC", cache_size=max(p["cache_size"], whole), **kernel)
        case "svm.linear" | "svm.rks":
            binary = LinearSVC(loss="hinge", C=p["C"], random_state=seed, **limits)
            svm = OneVsOneClassifier(binary, n_jobs=jobs)
            if variant == "linear":
                return svm
            features = {name: p[name] for name in ("gamma", "n_components")}
            return make_pipeline(RBFSampler(random_state=seed, **features), svm)
        case "tree.c45":
            leaf = p["min_samples_leaf"]
            return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf)
        case "forest.random":
            sizes = {name: p[name] for name in ("n_estimators", "max_features", "min_samples_leaf")}
            return make("ensemble", "RandomForestClassifier", n_jobs=jobs, **sizes)
    raise ValueError(f"{task.algorithm} has no call by hand")


def fit_faiss(task: Task, X: np.ndarray) -> Callable[[np.ndarray], Any]:
    """Returns how to predict."""
    faiss, p = import_module("faiss"), task.params
    X = X.astype(np.float32, copy=False)
    if task.algorithm == "knn.brute":
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(X)
        count = p["n_neighbors"]
        return lambda test: task.y[index.search(test.astype(np.float32, copy=False), count)[1]]
    sizes = {"min_points_per_centroid": 1, "max_points_per_centroid": len(X)}
    kmeans = faiss.Kmeans(X.shape[1], p["n_clusters"], niter=p["max_iter"], **sizes)
    kmeans.train(X, init_centroids=p["init"].astype(np.float32))
    kmeans.assign(X)
    return kmeans.assign


def time_once(task: Task, choice: Choice) -> tuple[float, float]:
    """Fit and predict."""
    model = None if task.library == "faiss" else estimator(task, choice)
    started = time.perf_counter()
    X = task.X.toarray() if choice.densify else task.X
    predict = fit_faiss(task, X) if model is None else model.fit(X, task.y).predict
    fitted = time.perf_counter()
    if task.test is not None:
        predict(task.test.toarray() if choice.densify else task.test)
    return fitted - started, time.perf_counter() - fitted


def child(task: Task, choice: Choice, pipe: Any) -> None:
    """Sends a word when it has imported, and then each time."""
    warnings.simplefilter("ignore")
    import_module("faiss") if task.library == "faiss" else estimator(task, choice)
    with (
        threadpool_limits(choice.threads),
        threadpool_limits(choice.blas_threads, "blas"),
        parallel_config(backend="threading"),
    ):
        pipe.send("ready")
        times: list[tuple[float, float]] = []
        while len(times) < MOST_REPEATS and np.sum(times) < REPEAT_SECONDS:
            times.append(time_once(task, choice))
            pipe.send(times[-1])


def time_in_fresh_process(task: Task, choice: Choice, limit: float) -> np.ndarray:
    """Fit's and predict's medians, without the first run, which warms up, if there are more."""
    context = multiprocessing.get_context("forkserver")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=child, args=(task, choice, theirs))
    process.start()
    theirs.close()
    times = []
    try:
        ours.recv()
        while ours.poll(limit + REPEAT_SECONDS):
            times.append(ours.recv())
    except EOFError:
        pass
    finally:
        process.kill()
        process.join()
    return np.median(times[1:] or times or [(math.inf, math.inf)], axis=0)


def task_of(case: CaseResult, result: Result, scratch: Path, splits: SplitCache) -> Task:
    config = Config.model_validate(result.config.model_dump())
    experiment = next(one for one in config.experiments if one.name == case.configured_experiment)
    if not (folder := scratch / case.dataset).exists():
        data = experiment.data or config.data
        assert data, "a config with `datasets` is not supported"
        tasks = [one.task_entry for one in result.rows if one.dataset == case.dataset]
        task = max(tasks, key=lambda task: task.is_supervised)
        load_prepared(data, config.seed, task)[0].save(folder)
    job = Job(case=case, data=folder, seed=config.seed)
    view = splits.view(job, raw=False)
    params = signature_of(case.algorithm).defaults | params_for(job, view)
    rows = view.train.X, view.train.y, view.test.X if view.test else None
    return Task(case.library, case.algorithm, params, config.seed, *rows)


def best_by_hand(task: Task, threads: int, recorded: float) -> tuple[float, str]:
    best, winner, timed = math.inf, "none in time", {}
    for choice in choices(task, threads):
        timed[choice] = time_in_fresh_process(task, choice, min(1.5 * best, 1.2 * recorded))
        alike = [
            one for one in timed if (one.densify, one.solver) == (choice.densify, choice.solver)
        ]
        fit = min(alike, key=lambda one: timed[one][0])
        predict = min(alike, key=lambda one: timed[one][1])
        if (seconds := timed[fit][0] + timed[predict][1]) < best:
            best, winner = seconds, str(fit)
            if task.test is not None and predict.threads != fit.threads:
                winner += f"; predict on {predict.threads}"
    return best, winner


def compare(result: Result, scratch: Path) -> Iterator[float]:
    """Prints a line for each peer's row, and yields its ratio."""
    splits = SplitCache()
    for case in result.rows:
        if case.library not in PACKAGES or case.folds or case.grid:
            continue
        name = f"{case.experiment:.22} / {case.title}"
        if not case.measured and case.status != "timeout":
            print(f"{name:54} {case.status}: {case.reason}")
            continue
        recorded = median_time(case, "total") if case.measured else result.config.timeout
        assert recorded
        task = task_of(case, result, scratch, splits)
        best, winner = best_by_hand(task, case.threads or result.environment.threads, recorded)
        ratio, bound = recorded / best, " " if case.measured else ">"
        mark = "OVER" if ratio > TARGET else ""
        print(f"{name:54}{bound}{recorded:8.4f} {best:8.4f} {ratio:6.2f} {mark:4} {winner}")
        sys.stdout.flush()
        yield ratio


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    # The server only imports, so each fork of it starts with no pool in use and no warm cache.
    imported = [name for name in sys.modules if name.startswith(("mlbench.", "sklearn."))]
    multiprocessing.set_forkserver_preload([*imported, "sklearn.cluster", "sklearn.ensemble"])
    ratios: list[float] = []
    for path in sys.argv[1:]:
        print(f"\n{path:54} {'mlbench':>8} {'by hand':>8} {'ratio':>6}      best by hand")
        with tempfile.TemporaryDirectory() as scratch:
            ratios += compare(storage.load(Path(path)), Path(scratch))
    over = sum(ratio > TARGET for ratio in ratios)
    print(f"\n{over} of {len(ratios)} rows are over {TARGET}×. Times are in seconds.")
    sys.exit(bool(over))


if __name__ == "__main__":
    main()
