"""`mlbench history` on a user's repository. Scores and memory stand in for times."""

import json
import signal

import pytest

from tests.cli.running import mlbench, start, write_config
from tests.runner.repositories import commit, git

MODEL = """
import numpy as np
{fault}

class Model:
    def fit(self, X, y):
        self.kept_ = np.ones({megabytes} * 125_000)
        return self

    def predict(self, X):
        return (X[:, 0] > {cut}).astype(int)
"""
# No noise in the times can make a step of this size.
SINCE = "config.yaml", "--since", "start", "--threshold", "100000%"
SUBJECT = "Keep <b>more</b> | \x1b[31mé"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    git(root, "init")
    write_config(root, ["model:Model", "models:Sign"])
    (root / ".gitignore").write_text("tmp/\n")
    hashes = []
    for megabytes, cut, fault in (8, 0, ""), (24, 0, ""), (24, 9, "def ("), (24, 9, ""):
        (root / "model.py").write_text(MODEL.format(megabytes=megabytes, cut=cut, fault=fault))
        git(root, "add", "--all")
        git(root, "commit", "--no-gpg-sign", "-m", SUBJECT)
        hashes.append(git(root, "rev-parse", "HEAD"))
    (root / "README.md").write_text("Only words")
    commit(root)
    git(root, "tag", "start", hashes[0])
    return root, hashes


def test_steps_are_named_in_every_format_and_the_checkout_is_untouched(shop, tmp_path):
    root, hashes = shop
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    files = [tmp_path / f"out.{ending}" for ending in ("json", "md", "html")]
    done = mlbench(root, "history", *SINCE, *(f"--out={file}" for file in files))
    assert done.returncode == 0, done.stderr
    found = json.loads(files[0].read_text())
    memory, score = found["steps"]
    assert (memory["commit"], memory["label"], memory["measure"]) == (hashes[1], "Model", "memory")
    assert memory["ratio"] == pytest.approx(3, rel=0.25)
    assert (score["measure"], score["range"]) == ("score", hashes[2:])
    assert [(skip["commit"], "SyntaxError" in skip["reason"]) for skip in found["skipped"]] == [
        (hashes[2], True)
    ]
    assert [case["label"] for case in found["unchanged"]] == ["Sign"]
    assert (found["timed_commits"], len(found["commits"]), found["complete"]) == (3, 5, True)
    assert "▁" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80
    for text in done.stdout, files[1].read_text(), files[2].read_text():
        assert hashes[1][:8] in text
        assert "\x1b" not in text
    assert "<b>more" not in files[1].read_text() + files[2].read_text()
    assert "<svg" in files[2].read_text()
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before


def test_ctrl_c_leaves_a_report(shop):
    process = start(shop[0], "history", *SINCE, "--json")
    next(line for line in process.stderr if line.count(",") == 2)  # it has timed the ends
    process.send_signal(signal.SIGINT)
    found = json.loads(process.communicate()[0])
    assert (process.returncode, found["complete"], found["steps"]) == (130, False, [])
    assert {change["measure"] for change in found["unconfirmed"]} == {"memory", "score"}
    assert not any((shop[0] / "tmp").iterdir())


def test_a_budget_too_short_to_time_anything_says_so(shop):
    done = mlbench(shop[0], "history", *SINCE, "--budget", "0.001")
    assert (done.returncode, "Stopped early" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--since", "nowhere"], "--since 'nowhere' is no commit"),
        (["--since", "start..HEAD"], "is no commit"),
        (["--since", "HEAD"], "no commits since"),
        (["--since", "start", "--out", "a.pdf"], "should end in"),
        (["--since", "start", "--out", "gone/a.md"], "cannot be written"),
        (["--since", "start", "--budget", "0"], "above 0"),
        (["--since", "start", "--memory-floor", "nan"], "above 0"),
        (["--since", "start", "--json", "--format", "md"], "cannot both"),
    ],
)
def test_bad_input_is_refused_before_any_timing(shop, options, said):
    done = mlbench(shop[0], "history", "config.yaml", *options)
    assert (done.returncode, said in done.stderr, "Running" in done.stderr) == (2, True, False)
