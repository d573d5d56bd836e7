"""Measure how often `mlbench check` is wrong on configs/ci.yaml, in a temporary clone.

    python benchmarks/gate_trials.py [--unchanged 40] [--planted 20] [--kernel 5] [--busy]

The clone holds the last commit, so uncommitted edits are not measured. Run nothing else meanwhile.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import random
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
    """Text to append to a file. `victim` must be called slower. If it is shared, others may be."""

    file: str
    text: str = ""
    victim: str | None = None
    is_shared: bool = False


NOTHING = Plant(CONFIG)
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
    mlbench(clone, "run", CONFIG)  # to compile
    yield
    file.write_text(original)


def check(clone: Path, plant: Plant) -> tuple[str, float, list[str]]:
    """The outcome, the seconds that it took, and the rows that were not called unchanged."""
    started = time.monotonic()
    report = mlbench(clone, "check", CONFIG, "--against", "HEAD", "--format", "md")
    took = time.monotonic() - started
    table = [line for line in report.splitlines() if line.startswith("|")][2:]
    verdicts, shown = {}, []
    for row in table:
        cells = (cell.strip(" *").replace("\\", "") for cell in row.split("|")[2:-1])
        title, fit, predict, rounds, verdict, why = cells
        name = title.split()[0]
        verdicts[name] = verdict
        if verdict != "unchanged" or name == plant.victim:
            parts = name, verdict, fit and f"fit {fit}", predict and f"predict {predict}", why
            shown.append(f"{' '.join(filter(None, parts))}, n={rounds}")
    return outcome_of(verdicts, plant), took, shown


def outcome_of(verdicts: dict[str, str], plant: Plant) -> str:
    others = {verdict for name, verdict in verdicts.items() if name != plant.victim}
    is_alarm = not plant.is_shared and others & {"slower", "worse", "broken"}
    if plant.victim:
        found = {"slower": "caught", "unchanged": "missed"}.get(verdicts[plant.victim], "undecided")
        return f"{found} beside a false alarm" if is_alarm else found
    if is_alarm:
        return "false alarm"
    return "undecided" if others & {"inconclusive", "not judged"} else "passed"


def run_trials(clone: Path, title: str, plants: list[Plant]) -> str:
    outcomes: Counter[str] = Counter()
    seconds = []
    for plant, count in Counter(plants).items():
        with planted(clone, plant):
            for _ in range(count):
                outcome, took, rows = check(clone, plant)
                outcomes[outcome] += 1
                seconds.append(took)
                said = f"{title} {len(seconds)}: {outcome}, {took:.1f} s"
                print(said, *rows, sep="; ", flush=True)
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
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for seed in range(multiprocessing.cpu_count() if options.busy else 0):
        multiprocessing.Process(target=be_a_noisy_neighbour, args=[seed], daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="mlbench-trials-") as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", REPOSITORY, clone], check=True)
        cases = make_plan(clone / CONFIG, Overrides()).cases
        in_turn = itertools.cycle(quarter_slower(case.algorithm) for case in cases)
        series = {
            "unchanged": [NOTHING] * options.unchanged,
            "25% slower": list(itertools.islice(in_turn, options.planted)),
            "shared kernel": [SHARED_KERNEL] * options.kernel,
        }
        summary = [run_trials(clone, title, plants) for title, plants in series.items() if plants]
    print("", *summary, sep="\n")


if __name__ == "__main__":
    main()
