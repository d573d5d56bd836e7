"""The Python blocks of a page run, one after another."""

import json
from pathlib import Path

import numpy as np
import pytest

import mlbench
from mlbench.data.convert.conversion import convert
from tests.cli import running
from tests.docs.pages import pages_with

WEATHER = (
    "@relation w\n@attribute id real\n@attribute play {no,yes}\n@attribute t real\n@data\n1,no,2\n"
)


@pytest.mark.parametrize("blocks", pages_with("python"))
def test_python_runs(blocks):
    for name in ("weather.arff", "next-week.arff"):
        Path(name).write_text(WEATHER)
    Path("a9a").write_text("+1 1:1 3:1\n-1 2:1\n")
    convert("a9a", "train.mlb")
    X = np.random.default_rng(0).normal(size=(60, 4))
    names = {"mlbench": mlbench, "numpy": np, "np": np, "json": json, "__name__": "example"}
    names |= {"X": X, "y": (X[:, 0] > 0).astype(int), "kept": np.arange(50)}
    if any("mlbench.refit" in block for block in blocks):
        flags = "--only", "tree.c45", "--repeats", "1", "--out", "run.json"
        running.mlbench(Path.cwd(), "run", "datasets/digits-train.arff", *flags)
    for block in blocks:
        exec(block, names)
