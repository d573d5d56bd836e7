"""The documented commands have real flags, and those that can run on small files do."""

import lzma
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import mlbench
from mlbench.cli.app import app
from mlbench.data.named import mnist
from mlbench.results import storage
from tests.cli import running
from tests.docs.pages import PAGES, ROOT, arguments, lines_that_call, shell_lines
from tests.results.made_up import case, result
from tests.runner.repositories import commit, git

# One quick row of any config or suite: logistic.lbfgs or kmeans.lloyd.
CHEAPLY = ["--repeats", "1", "--libraries", "mlbench", "--only", "*.l[bl]*"]
INCONCLUSIVE = 3
ROWS = "0 1:1 3:1\n1 2:1\n" * 4
MODEL = """
import time

import numpy as np


class Model:
    def fit(self, X, y):
        time.sleep({pause})
        return self

    def predict(self, X):
        time.sleep({pause})
        return np.zeros(len(X), int)
"""


def shell(line):
    """Run a line as it is written, pipes included, as a CI step with `shell: bash` would."""
    script = f'mlbench() {{ {shlex.join(running.PROGRAM)} "$@"; }}\n{line}'
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        env=os.environ | {"GITHUB_STEP_SUMMARY": "summary.md", "COLUMNS": "200"},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    "page", [*filter(shell_lines, PAGES)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_commands_parse_and_the_harmless_ones_run(page, folder):
    program = typer.main.get_command(app)
    for name, *words in filter(None, map(arguments, shell_lines(page))):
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
        elif name == "predict" and "digits" in line:
            done = running.mlbench(folder, name, *words)
            assert done.returncode == 0, (line, done.stderr)
        elif name in ("report", "list", "schema"):
            if name == "report" and not Path(words[0]).exists():
                storage.save(result(case(), case(library="sklearn")), Path(words[0]))
            done = CliRunner().invoke(app, [name, *words])
            assert done.exit_code == 0, (line, done.exception)


@pytest.fixture
def repository(folder, monkeypatch):
    """The working tree drops a pause that both commits have, so noise cannot make it slower."""
    (root := folder / "project").mkdir()
    monkeypatch.chdir(root)
    Path("model.py").write_text(MODEL.format(pause=0.02))
    running.write_config(root, ["model:Model"])
    Path("config.yaml").rename("bench.yaml")
    git(root, "init", "--initial-branch", "main")
    commit(root)
    git(root, "tag", "v1.0")
    commit(root)
    Path("model.py").write_text(MODEL.format(pause=0))


@pytest.mark.parametrize("line", lines_that_call("check"))
def test_check_runs(line, repository):
    done = shell(line)
    assert done.returncode in (0, INCONCLUSIVE), done.stdout + done.stderr
    assert "Model" in done.stdout
    assert "not judged" not in done.stdout


@pytest.mark.parametrize("line", lines_that_call("history"))
def test_history_runs(line, repository):
    done = shell(line)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Model" in done.stdout


@pytest.mark.parametrize("line", lines_that_call("compare"))
@pytest.mark.parametrize(("error", "exit_code"), [(0.1, 0), (0.2, 1)])
def test_compare_runs(line, error, exit_code):
    old, new = (Path(word) for word in arguments(line) if word.endswith(".json"))
    for path, figure in (old, 0.1), (new, error):
        storage.save(result(case(fit=(1.0, 1.001, 0.999), sample={"error": figure})), path)
    done = shell(line)
    assert done.returncode == exit_code, done.stdout + done.stderr


@pytest.mark.parametrize("line", lines_that_call("convert"))
def test_convert_runs(line, monkeypatch):
    words, rows = arguments(line), ROWS.count("\n")
    if "mnist:" in line:  # in this process, where a few images can stand in for the download
        images = np.ones((rows, 784), np.uint8), np.arange(rows, dtype=np.uint8)
        monkeypatch.setattr(mnist, "read_pixels", lambda part: images)
        done = CliRunner().invoke(app, words)
        assert done.exit_code == 0, done.exception
    else:
        if "xzcat" in line and not shutil.which("xzcat"):
            pytest.skip("xzcat is not installed")
        Path("big.svm.xz").write_bytes(lzma.compress(ROWS.encode()))
        done = shell(line)
        assert done.returncode == 0, done.stderr
    assert len(mlbench.load(words[2]).y) == rows
