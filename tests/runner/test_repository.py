"""The old side's copy of a repository."""

import pytest

from mlbench.runner import repository
from mlbench.runner.lending import lend
from tests.runner.repositories import commit, git


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def root(tmp_path):
    write(folder := tmp_path / "checkout", {"package/model.py": "old"})
    git(folder, "init")
    return folder


def test_a_submodule_is_copied_at_the_commit_that_was_pinned(root, tmp_path):
    write(inner := root / "vendored", {"helper.py": "old"})
    git(inner, "init")
    commit(inner)
    pinned = commit(root)
    write(inner, {"helper.py": "new"})
    commit(inner)
    repository.export(root, pinned, tmp_path / "copy")
    assert (tmp_path / "copy/vendored/helper.py").read_text() == "old"


def test_the_root_is_found_from_a_hook_that_changed_folder(root, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(root / ".git"))
    assert repository.find_root(root / "package") == root


def test_data_and_generated_modules_are_lent_but_no_program_and_no_new_code(root, tmp_path):
    write(root, {".gitignore": "_version.py\n*.so\nbuild/\ndata/\nsolver\n", "table.txt": "old"})
    repository.export(root, commit(root), tree := tmp_path / "copy")
    lent = "package/_version.py", "data/rows.bin", "weights.bin"
    withheld = "package/fast.so", "build/lib/fast.so", "solver", "package/new.py", "notes.txt"
    write(root, dict.fromkeys([*lent, *withheld, "table.txt"], "new"))
    (root / "solver").chmod(0o755)
    named = "weights.bin", "table.txt", "package/new.py", "data/rows.bin", "solver"
    modules = lend(root, tree, [root / name for name in named])
    assert [str(one) for one in modules] == ["package/_version.py"]
    assert [(tree / name).read_text() for name in (*lent, "table.txt")] == ["new"] * 3 + ["old"]
    assert not any((tree / name).exists() for name in withheld)
