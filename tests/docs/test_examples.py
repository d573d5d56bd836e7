"""The examples in the README and under docs/, in a folder that holds the files they speak of."""

import json
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import typer
import yaml
from typer.testing import CliRunner

import mlbench
from mlbench.cli.app import app
from mlbench.data.convert.conversion import convert
from mlbench.experiment.config.model import Config
from mlbench.experiment.config.published import read_published
from mlbench.experiment.config.resolve import Overrides
from mlbench.experiment.planning.plan import make_plan
from mlbench.results import storage
from tests.cli import running
from tests.results.made_up import case, result

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WEATHER = (
    "@relation w\n@attribute id real\n@attribute play {no,yes}\n@attribute t real\n@data\n1,no,2\n"
)
MODELS = "from sklearn.svm import SVC\nclass MySvm(SVC): pass\n"
# One quick row of any config or suite: logistic.lbfgs or kmeans.lloyd.
CHEAPLY = ["--repeats", "1", "--libraries", "mlbench", "--only", "*.l[bl]*"]


def pages_with(languages):
    fence = re.compile(rf"^ *```(?:{languages})\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
    found = {page: fence.findall(page.read_text()) for page in PAGES}
    return [
        pytest.param([*map(textwrap.dedent, blocks)], id=str(page.relative_to(ROOT)))
        for page, blocks in found.items()
        if blocks
    ]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("MLBENCH_DATA_HOME", str(tmp_path / "home"))
    for name in ("datasets", "configs"):
        shutil.copytree(ROOT / name, name)
    Path("my_package").mkdir()
    Path("my_package/models.py").write_text(MODELS)
    return tmp_path


def as_config(example):
    """A whole config round a part of one, or None if it is some other YAML."""
    whole = {"data": "rows.arff", "experiments": [{"algorithms": "svm.smo"}]}
    if isinstance(example, list) and all("algorithms" in one for one in example):
        return whole | {"experiments": example}
    if isinstance(example, list):
        is_rows = not any(key in one for one in example for key in ("run", "uses"))
        return whole | {"experiments": [{"algorithms": example}]} if is_rows else None
    if "algorithms" in example:
        return whole | {"experiments": [example]}
    if "experiments" in example or example.keys() <= Config.model_fields.keys():
        return {
            key: one for key, one in whole.items() if key != "data" or "datasets" not in example
        } | example
    return None


@pytest.mark.parametrize("blocks", pages_with("yaml"))
def test_configs_are_valid(blocks):
    path = Path("example.yaml")
    for block in blocks:
        example = yaml.safe_load(block)
        if example is None:
            continue
        if "credit" in example:
            path.write_text(block)
            assert read_published(path).columns
        elif config := as_config(example):
            path.write_text(block if config == example else yaml.safe_dump(config))
            for name in re.findall(r"[\w/.-]+\.(?:arff|svm|csv|parquet|mlb)\b", path.read_text()):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).touch()
            assert make_plan(path, Overrides()).cases


@pytest.mark.parametrize("blocks", pages_with("python"))
def test_python_runs(blocks):
    for name in ("weather.arff", "next-week.arff"):
        Path(name).write_text(WEATHER)
    Path("a9a").write_text("+1 1:1 3:1\n-1 2:1\n")
    convert("a9a", "train.mlb")
    X = np.random.default_rng(0).normal(size=(60, 4))
    names = {"mlbench": mlbench, "numpy": np, "np": np, "json": json, "__name__": "example"}
    names |= {"X": X, "y": (X[:, 0] > 0).astype(int), "kept": np.arange(50)}
    for block in blocks:
        exec(block, names)


def commands(blocks):
    for line in "\n".join(blocks).replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\$ )?(?:\w+=\S+ )*mlbench ([^|>&;]*)", line):
            yield shlex.split(found[1], comments=True)


@pytest.mark.parametrize("blocks", pages_with("sh|bash|console"))
def test_commands_parse_and_the_harmless_ones_run(blocks, folder):
    program = typer.main.get_command(app)
    for name, *words in commands(blocks):
        if name.startswith("-"):
            assert any(name in option.opts for option in program.params)
            continue
        command, line = program.commands[name], " ".join(words)
        known = {
            "--help",
            *(flag for one in command.params for flag in one.opts + one.secondary_opts),
        }
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known, line
        if re.search("mnist|--scheduler|--resume|--plot|weka", line):
            continue
        files = [word for word in words if re.search(r"\.(arff|svm|csv)$", word)]
        if name in ("run", "load") and "digits" in line and all(map(Path.exists, map(Path, files))):
            done = running.mlbench(folder, name, *words, *CHEAPLY * (name == "run"))
            assert done.returncode == 0, (line, done.stderr)
        elif name in ("report", "list", "schema"):
            if name == "report" and not Path(words[0]).exists():
                storage.save(result(case(), case(library="sklearn")), Path(words[0]))
            done = CliRunner().invoke(app, [name, *words])
            assert done.exit_code == 0, (line, done.exception)
