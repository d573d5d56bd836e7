"""`mlbench run` on files whose labels are random, where no model can beat guessing.

    python -m benchmarks.random_labels [--files 20] [--budget 15]

The files have from 100 to 8,000 rows, so that some get folds and some a held-out quarter.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pandas as pd

from benchmarks.answers import timed
from mlbench.results import storage
from mlbench.results.analysis.answer import find_answer

ROWS, COLUMNS = (100, 300, 1000, 8000), 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--budget", type=float, default=15)
    options, answers = parser.parse_args(), []
    for seed in range(options.files):
        rng, rows = np.random.default_rng(seed), ROWS[seed % len(ROWS)]
        frame = pd.DataFrame(rng.normal(size=(rows, COLUMNS))).add_prefix("x")
        with tempfile.TemporaryDirectory() as scratch:
            file, out = Path(scratch, "random.csv"), Path(scratch, "run.json")
            frame.assign(label=rng.choice(["no", "yes"], rows)).to_csv(file, index=False)
            timed("run", file, "--metric", "auc", "--budget", options.budget, "--out", out)
            answers.append(answer := find_answer(storage.load(out)))
        shown = f"AUC {answer.chosen.shown_score:.3f} ± {answer.margin:.3f}"
        print(f"{rows:,} rows: {shown}{', said to beat guessing' * answer.beats_guessing}")
    scores = [answer.chosen.shown_score for answer in answers]
    error = stdev(scores) / len(scores) ** 0.5
    print(f"The mean is {fmean(scores):.3f}, with a standard error of {error:.3f}.")
    print(f"{sum(answer.beats_guessing for answer in answers)} claim to beat guessing.")


if __name__ == "__main__":
    main()
