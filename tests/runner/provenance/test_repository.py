"""The old side's copy of a repository."""

import hashlib
import os

import pytest

from mlbench.runner.check.untracked_files import link_untracked
from mlbench.runner.provenance import repository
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
    modules = link_untracked(root, tree, [root / name for name in named])
    assert [str(one) for one in modules] == ["package/_version.py"]
    assert [(tree / name).read_text() for name in (*lent, "table.txt")] == ["new"] * 3 + ["old"]
    assert not any((tree / name).exists() for name in withheld)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def add_filter(root, name):
    """One that writes to .git whenever it runs, as LFS's does."""
    for step, change in (("clean", "a-z A-Z"), ("smudge", "A-Z a-z")):
        git(root, "config", f"filter.{name}.{step}", f"touch .git/ran; tr {change}")
    git(root, "config", f"filter.{name}.required", "true")


def test_no_filter_runs_and_an_unchanged_file_comes_from_the_working_tree(root, tmp_path):
    add_filter(root, "upper")
    write(root, {".gitattributes": "*.bin filter=upper", "same.bin": "same", "edited.bin": "old"})
    os.utime(root / "same.bin", (1, 1))  # git does not trust a time as recent as its index
    old = commit(root)
    (root / ".git/ran").unlink()
    write(root, {"edited.bin": "new"})
    before = files_in(root)
    missing = repository.export(root, old, tree := tmp_path / "copy")
    link_untracked(root, tree, [])
    assert repository.is_dirty(root)
    assert files_in(root) == before
    assert (tree / "same.bin").read_text() == "same"
    assert list(missing) == [root / "edited.bin"]
    assert "'upper'" in missing[root / "edited.bin"]


def test_an_lfs_file_comes_from_the_store_or_the_working_tree_if_its_hash_is_right(root, tmp_path):
    digests = {name: hashlib.sha256(name.encode()).hexdigest() for name in ("a", "b", "c", "d")}
    pointers = {name: f"version v1\noid sha256:{one}\nsize 1\n" for name, one in digests.items()}
    write(root, pointers | {".gitattributes": "? filter=lfs"})
    old, stored = commit(root), digests["a"]
    add_filter(root, "lfs")
    write(root, {f".git/lfs/objects/{stored[:2]}/{stored[2:4]}/{stored}": "a"})
    write(root, {"a": "edited", "b": "b", "c": "edited"})
    before = files_in(root)
    missing = repository.export(root, old, tree := tmp_path / "copy")
    assert files_in(root) == before
    assert [(tree / name).read_text() for name in "abd"] == ["a", "b", pointers["d"]]
    assert list(missing) == [root / "c"]
    assert "git lfs fetch" in missing[root / "c"]


def test_an_edit_in_a_submodule_makes_the_tree_dirty(root):
    write(inner := root / "vendored", {"helper.py": "old"})
    git(inner, "init")
    commit(inner)
    commit(root)
    assert not repository.is_dirty(root)
    write(inner, {"helper.py": "edited"})
    assert repository.is_dirty(root)
