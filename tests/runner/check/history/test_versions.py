"""Which commits count as changing a case's code."""

from pathlib import Path

import pytest

from mlbench.errors import InputError
from mlbench.runner.check.history.versions import find_versions
from mlbench.runner.provenance.log import commits_since
from tests.results.made_up import case
from tests.runner.repositories import commit, git

FILES = {
    "src/shop/__init__.py": "",
    "src/shop/model.py": "from . import helper\ndef f():\n    import late\n    open('tables/' + x)",
    "src/shop/helper.py": "LOSS = 'shop.losses:huber'",
    "src/shop/losses.py": "",
    "src/shop/other.py": "",
    "late.py": "",
}
MODEL = case("shop.model:Model", "import", params={"weights": "w.npy"})


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return commit(root)


def counts(root, changed, files=FILES, row=MODEL):
    git(root, "init")
    write(root, files)
    write(root, {changed: "# edited"})
    versions = find_versions(root, commits_since(root, "HEAD^"), [row], {Path(), Path("src")})
    return {(0,): False, (0, 1): True}[tuple(versions[row.key])]


@pytest.mark.parametrize(
    "changed",
    [*sorted(set(FILES) - {"src/shop/other.py"}), "src/shop/data.bin", "tables/a.csv", "w.npy"],
)
def test_what_a_case_imports_or_names_counts(tmp_path, changed):
    assert counts(tmp_path, changed)


@pytest.mark.parametrize(
    "changed",
    ["src/shop/other.py", "src/shop/NOTES.md", "README.md", "tests/test_it.py", "ci.toml"],
)
def test_the_rest_does_not(tmp_path, changed):
    assert not counts(tmp_path, changed)


def test_any_module_counts_once_one_is_imported_by_name(tmp_path):
    assert counts(tmp_path, "src/shop/other.py", FILES | {"late.py": "import importlib"})


@pytest.mark.parametrize(
    ("changed", "wanted"), [("mlbench/kernels/rows.py", True), ("mlbench/cli/app.py", False)]
)
def test_our_algorithms_run_all_of_mlbench_that_is_timed(tmp_path, changed, wanted):
    assert counts(tmp_path, changed, {"mlbench/__init__.py": ""}, case()) == wanted


def test_a_merged_branch_is_one_commit_and_another_branch_starts_where_they_part(tmp_path):
    git(tmp_path, "init", "--initial-branch", "main")
    first = write(tmp_path, {"a": ""})
    git(tmp_path, "switch", "--create", "topic")
    aside = write(tmp_path, {"b": ""})
    git(tmp_path, "switch", "main")
    second = write(tmp_path, {"c": ""})
    assert [one.hash for one in commits_since(tmp_path, aside)] == [first, second]
    git(tmp_path, "merge", "--no-gpg-sign", "-m", "Merge é\n\nBody", "topic")
    commits = commits_since(tmp_path, first)
    assert [one.subject for one in commits] == ["A commit", "A commit", "Merge é"]
    with pytest.raises(InputError, match="no commits since"):
        commits_since(tmp_path, "HEAD")
