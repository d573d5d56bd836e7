"""Measure how often `mlbench check` is wrong in a temporary clone.

    python benchmarks/gate_trials.py [--unchanged 40] [--planted 20] [--kernel 5] [--busy]
    python benchmarks/gate_trials.py --memory [--threads 2]

It checks configs/ci.yaml. Those cases need too little memory for it to be judged, so `--memory`
checks the project in benchmarks/memory, and plants a larger peak in place of a longer time.

The clone holds the last commit, so uncommitted edits are not measured. Run nothing else meanwhile.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mlbench.algorithms.registry import find
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import make_plan

REPOSITORY = Path(__file__).resolve().parents[1]
CONFIG = "configs/ci.yaml"

SLOWER_METHOD = """

import time

_unplanted = {method}


def _planted(*arguments, **options):
    started = time.perf_counter()
    answer = _unplanted(*arguments, **options)
    ends = started + 1.25 * (time.perf_counter() - started)
    while time.perf_counter() < ends:
        pass
    return answer


{method} = _planted
"""

# The memory is held from before the fit. It bypasses malloc, whose habits it would change.
LARGER_FIT = """

import mmap

_unplanted = {estimator}.fit


def _planted(self, X, y):
    self.held_ = mmap.mmap(-1, {size}, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE)
    return _unplanted(self, X, y)


{estimator}.fit = _planted
"""

SLOWER_ROW_DOT = """

_row_dot = row_dot


@helper_by_type
def row_dot(rows, i, vector):
    def twice(rows, i, vector):
        other = _row_dot(rows, (i + 1) % rows.shape[0], vector)
        return _row_dot(rows, i, vector) if other == other else other

    return twice
"""


@dataclass(frozen=True)
class Plant:
    """Text to append to a file. `victim` must grow in `measures`. If it is shared, others may."""

    file: str
    text: str = ""
    victim: str | None = None
    is_shared: bool = False
    measures: tuple[str, ...] = ("fit", "predict")


NOTHING = Plant(".gitignore")
# The victim's cached kernel calls this helper and is itself untouched, so a stale cache hides it.
SHARED_KERNEL = Plant(
    "mlbench/kernels/rows.py", SLOWER_ROW_DOT, "linear.passive_aggressive", is_shared=True
)


def quarter_slower(name: str) -> Plant:
    algorithm = find(name)
    module, estimator = algorithm.path.split(":")
    method = "kneighbors" if algorithm.promise == "neighbours" else "fit"
    text = SLOWER_METHOD.format(method=f"{estimator}.{method}")
    return Plant(f"mlbench/algorithms/{module.replace('.', '/')}.py", text, name)


def half_larger(name: str, peak: float) -> Plant:
    text = LARGER_FIT.format(estimator=name, size=int(peak / 2))
    return Plant("models.py", text, name, measures=("memory",))


def make_project(folder: Path) -> None:
    shutil.copytree(REPOSITORY / "benchmarks/memory", folder)
    (folder / ".gitignore").write_text("results/\n__pycache__/\n")
    identity = "-c", "user.name=Trial", "-c", "user.email=trial@example.org"
    for command in (
        ["init"],
        ["add", "--all"],
        [*identity, "commit", "--no-gpg-sign", "-m", "Start"],
    ):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)


def mlbench(clone: Path, *arguments: str) -> str:
    command = [sys.executable, "-m", "mlbench.cli", *arguments]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True)
    if done.returncode == 2 or not done.stdout:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


@contextlib.contextmanager
def planted(clone: Path, plant: Plant) -> Iterator[None]:
    file = clone / plant.file
    original = file.read_text()
    file.write_text(original + plant.text)
    yield
    file.write_text(original)


@dataclass
class Row:
    """A case in the table. `ratios` are by measure, and in bold if they are a regression."""

    name: str
    verdict: str
    rounds: str
    why: str
    ratios: dict[str, str]
    old_bytes: float = 0

    def has_grown(self, measures: tuple[str, ...]) -> bool:
        return any(self.ratios.get(measure, "").startswith("**") for measure in measures)

    def __str__(self) -> str:
        ratios = (f"{measure} {ratio.strip('*')}" for measure, ratio in self.ratios.items())
        return ", ".join(
            filter(None, [f"{self.name} {self.verdict}", *ratios, self.why, f"n={self.rounds}"])
        )


def check(clone: Path, subject: list[str]) -> list[Row]:
    report, rows = mlbench(clone, "check", *subject, "--against", "HEAD", "--format", "md"), []
    for line in [line for line in report.splitlines() if line.startswith("|")][2:]:
        cells = (cell.strip().replace("\\", "") for cell in line.split("|")[2:-1])
        title, verdict, rounds, measure, old, _, ratio, why = cells
        if title:
            rows.append(Row(title.split()[0], verdict.strip("*"), rounds, why, {}))
        rows[-1].ratios[measure] = ratio
        if measure == "memory":
            rows[-1].old_bytes = 1e6 * float(old.removesuffix(" MB"))
    return rows


def outcome_of(rows: list[Row], plant: Plant) -> str:
    others = {row.verdict for row in rows if row.name != plant.victim}
    is_alarm = not plant.is_shared and others & {"slower", "larger", "worse", "broken"}
    if victims := [row for row in rows if row.name == plant.victim]:
        found = "missed" if victims[0].verdict == "unchanged" else "undecided"
        found = "caught" if victims[0].has_grown(plant.measures) else found
        return f"{found} beside a false alarm" if is_alarm else found
    if is_alarm:
        return "false alarm"
    return "undecided" if others & {"inconclusive", "not judged"} else "passed"


def run_trials(clone: Path, subject: list[str], title: str, plants: list[Plant]) -> str:
    """`subject` is the config, with any options."""
    outcomes: Counter[str] = Counter()
    seconds = []
    for plant, count in Counter(plants).items():
        with planted(clone, plant):
            mlbench(clone, "run", *subject)  # to compile
            for _ in range(count):
                started = time.monotonic()
                rows = check(clone, subject)
                seconds.append(time.monotonic() - started)
                outcomes[outcome := outcome_of(rows, plant)] += 1
                shown = (r for r in rows if r.verdict != "unchanged" or r.name == plant.victim)
                said = f"{title} {len(seconds)}: {outcome}, {seconds[-1]:.1f} s"
                print(said, *shown, sep="; ", flush=True)
    tally = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.most_common())
    times = f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
    return f"{title}: {tally}, of {len(plants)} checks; {times}"


def be_a_noisy_neighbour(seed: int) -> None:
    """Busy for half of the time, in bursts of about 0.1 s that also flush the caches."""
    draw, memory = random.Random(seed), np.zeros(2**23)
    while True:
        ends = time.monotonic() + draw.expovariate(10)
        while time.monotonic() < ends:
            memory += 1
        time.sleep(draw.expovariate(10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, count in (("unchanged", 40), ("planted", 20), ("kernel", 5)):
        parser.add_argument(f"--{name}", type=int, default=count, metavar="CHECKS")
    parser.add_argument("--busy", action="store_true", help="run a noisy neighbour for each core")
    parser.add_argument("--memory", action="store_true", help="judge memory, and plant more of it")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for seed in range(multiprocessing.cpu_count() if options.busy else 0):
        multiprocessing.Process(target=be_a_noisy_neighbour, args=[seed], daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="mlbench-trials-") as scratch:
        clone = Path(scratch, "clone")
        subject = ["bench.yaml" if options.memory else CONFIG, "--threads", str(options.threads)]
        if options.memory:
            make_project(clone)
            title = "1.5 times the memory"
            plants = [half_larger(row.name, row.old_bytes) for row in check(clone, subject)]
        else:
            subprocess.run(["git", "clone", "--quiet", REPOSITORY, clone], check=True)
            cases = make_plan(clone / CONFIG, Overrides()).cases
            title, plants = "25% slower", [quarter_slower(case.algorithm) for case in cases]
        series = {
            "unchanged": [NOTHING] * options.unchanged,
            title: list(itertools.islice(itertools.cycle(plants), options.planted)),
            "shared kernel": [] if options.memory else [SHARED_KERNEL] * options.kernel,
        }
        summary = [run_trials(clone, subject, *one) for one in series.items() if one[1]]
    print("", *summary, sep="\n")


if __name__ == "__main__":
    main()
