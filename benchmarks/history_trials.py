"""Measure how often `mlbench history` is right, in a made-up repository of 200 commits.

    python benchmarks/history_trials.py [--planted 10] [--unchanged 20] [--keep FOLDER]

Every commit edits the model, so that none is passed over for free. Each trial has a repository of
its own, with the changes at other commits. Run nothing else meanwhile.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

DATASETS = Path(__file__).resolve().parents[1] / "datasets"
COMMITS = 200
CONFIG = f"""
data: {{train: {DATASETS}/digits-train.arff, test: {DATASETS}/digits-test.arff}}
threads: 1
experiments:
  - algorithms: [{{name: "model:Softmax", label: softmax}}]
"""
MODEL = '''
"""Softmax regression by gradient descent. Revision {revision}."""

import numpy as np
{fault}

class Softmax:
    def fit(self, X, y):
        X, truth = X[:500] / 16, np.eye(y.max() + 1)[y[:500]]
        self.weights_ = np.zeros((X.shape[1], truth.shape[1]))
        for step in range({steps}):
            odds = np.exp(X @ self.weights_)
            gradient = X.T @ (odds / odds.sum(1, keepdims=True) - truth) / len(X)
            self.weights_ -= gradient * (step < 100)  # later steps only take time
        return self

    def predict(self, X):
        self.buffer_ = np.ones({megabytes} * 125_000)
        return (X @ self.weights_).argmax(1)
'''
FAULTS = "import a_module_that_is_gone", "def unfinished(", "np = None"


@dataclass
class Planted:
    """Commits by their number. `steps` has the measure and the ratio of each."""

    steps: dict[int, tuple[str, float]] = field(default_factory=dict)
    creep: list[int] = field(default_factory=list)
    broken: list[int] = field(default_factory=list)


def plant(draw: random.Random) -> Planted:
    """A step at or just after a broken commit has no one commit to name, so none is put there."""
    while True:
        chosen = draw.sample(range(1, COMMITS), 18)
        steps = dict(zip(chosen, [("time", 1.3), ("time", 0.85), ("memory", 2.0)]))
        planted = Planted(steps, chosen[3:13], chosen[13:])
        if not any(step - 1 in planted.broken for step in steps):
            return planted


def build(folder: Path, planted: Planted) -> list[str]:
    """Returns the commits' hashes, from the first."""

    def git(*arguments: str, script: str | None = None) -> str:
        options = {"cwd": folder, "input": script, "text": True}
        return subprocess.check_output(["git", *arguments], **options)

    folder.mkdir()
    git("init", "--quiet", "--initial-branch", "main")
    script, costs = [], {"time": 150.0, "memory": 8.0}
    for number in range(COMMITS + 1):
        measure, ratio = planted.steps.get(number, ("time", 1.02 if number in planted.creep else 1))
        costs[measure] *= ratio
        fault = FAULTS[number % len(FAULTS)] if number in planted.broken else ""
        sizes = {"steps": round(costs["time"]), "megabytes": round(costs["memory"])}
        files = {
            "model.py": MODEL.format(revision=number, fault=fault, **sizes),
            "bench.yaml": CONFIG,
        }
        script += ["commit refs/heads/main", f"committer Trial <trial@example.org> {number} +0000"]
        script.append(f"data <<END\nRevision {number}\nEND")
        script += [f"M 644 inline {name}\ndata <<END\n{text}END" for name, text in files.items()]
    git("fast-import", "--quiet", script="\n".join(script) + "\n")
    git("reset", "--quiet", "--hard")
    return git("rev-list", "--reverse", "HEAD").split()


def trial(folder: Path, planted: Planted) -> tuple[bool, float, str]:
    """Whether it named what was planted and nothing else, its seconds, and what it said."""
    hashes = build(folder, planted)
    command = [sys.executable, "-m", "mlbench.cli", "history", "bench.yaml", "--json"]
    started = time.monotonic()
    done = subprocess.run([*command, "--since", hashes[0]], cwd=folder, capture_output=True)
    took = time.monotonic() - started
    if done.returncode:
        sys.exit(done.stderr.decode())
    found = json.loads(done.stdout)
    named = {(hashes.index(step["commit"]), step["measure"]) for step in found["steps"]}
    wanted = {(number, measure) for number, (measure, _) in planted.steps.items()}
    # Filling twice the memory also takes longer, which is a true step.
    is_right = wanted <= named and {number for number, _ in named} == planted.steps.keys()
    is_right &= not any(step["range"] for step in found["steps"])
    is_right &= [drift["phase"] for drift in found["drift"]] == ["fit"] * bool(planted.creep)
    said = [f"{hashes.index(one['commit'])} {describe(one)}" for one in found["steps"]]
    said += [f"drift {describe(one)}" for one in found["drift"]]
    said += [f"unconfirmed {describe(one)}" for one in found["unconfirmed"]]
    said.append(f"{found['timed_commits']} timed, {len(found['skipped'])} skipped")
    return is_right, took, "; ".join(said)


def describe(change: dict) -> str:
    low, high = change["interval"] or (0, 0)
    return f"{change['phase'] or change['measure']} {change['ratio']:.2f} ({low:.2f}–{high:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planted", type=int, default=10, metavar="RUNS")
    parser.add_argument("--unchanged", type=int, default=20, metavar="RUNS")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the repositories there")
    options, summary = parser.parse_args(), []
    draw = random.Random(options.seed)
    series = {
        "planted": [plant(draw) for _ in range(options.planted)],
        "unchanged": [Planted()] * options.unchanged,
    }
    with tempfile.TemporaryDirectory(prefix="mlbench-trials-") as scratch:
        for title, plants in series.items():
            outcomes = []
            for number, planted in enumerate(plants, 1):
                folder = Path(options.keep or scratch, f"{title}-{number}")
                is_right, took, said = trial(folder, planted)
                outcomes.append((is_right, took))
                where = f" at {', '.join(map(str, planted.steps))}" if planted.steps else ""
                outcome = "right" if is_right else "WRONG"
                print(f"{title} {number}{where}: {outcome}, {took:.0f} s; {said}", flush=True)
            if outcomes:
                right, seconds = zip(*outcomes)
                times = f"median {statistics.median(seconds):.0f} s, longest {max(seconds):.0f} s"
                summary.append(f"{title}: {sum(right)} right of {len(plants)}; {times}")
    print("", *summary, sep="\n")


if __name__ == "__main__":
    main()
