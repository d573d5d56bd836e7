"""`mlbench check` on a user's repository. Work counts stand in for times."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.running import mlbench, write_config
from tests.runner.repositories import commit, git

MODEL = """
import numba
import numpy as np

from shop.helper import steps


@numba.njit("i8()", cache=True)
def count():
    return steps()


class Model:
    def fit(self, X, y):
        self.work_ = {"steps": count()}
        return self

    def predict(self, X):
        return np.zeros(len(X), int)
"""
HELPER = "import numba\n\n@numba.njit\ndef steps():\n    return {}\n"
SLOW = """return self

    def wait(self):
        __import__("time").sleep(0.1)

    global spin

    @numba.njit
    def spin(count):
        total = 0.0
        for step in range(int(count)):
            total = (total + step) ** 0.5
        return total
"""
BASE_COMMIT = Path(__file__).parents[2] / ".ci/base-commit"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Its package is under src/, and on the path as an editable install would put it."""
    (package := tmp_path / "src/shop").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "model.py").write_text(MODEL)
    (package / "helper.py").write_text(HELPER.format(100))
    write_config(tmp_path, ["shop.model:Model", "sklearn.naive_bayes:GaussianNB"])
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    git(tmp_path, "init", "--initial-branch", "main")
    commit(tmp_path)
    return tmp_path


def check(folder, ref="HEAD", *more):
    options = "--threshold", "10000%", "--allow-inconclusive", *more
    return mlbench(folder, "check", "config.yaml", "--against", ref, *options)


def test_an_uncommitted_edit_to_a_shared_kernel_is_caught_and_the_checkout_untouched(shop):
    (shop / "src/shop/helper.py").write_text(HELPER.format(200))
    before = {path: path.read_bytes() for path in shop.rglob("*") if path.is_file()}
    done = check(shop)
    assert done.returncode == 1, done.stderr
    said = " ".join(done.stdout.split())
    assert "its count of steps grew from 100 to 200" in said
    assert said.count("ran src/shop (code hash") == 2
    assert "no code of this repository: 1" in said
    assert {path: path.read_bytes() for path in shop.rglob("*") if path.is_file()} == before


def test_a_package_under_src_need_not_be_installed(shop, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.environ["PYTHONPATH"].replace(str(shop / "src"), "none"))
    (shop / "src/shop/helper.py").write_text(HELPER.format(200))
    assert grown(check(shop))


def test_a_side_that_imports_the_others_code_is_not_judged(shop):
    git(shop, "rm", "-r", "--cached", "src")
    git(shop, "commit", "--no-gpg-sign", "-m", "Without the package")
    done = check(shop)
    assert done.returncode == 3
    assert "which is not its own copy" in " ".join(done.stdout.split())


def test_a_crash_that_happens_only_once_is_a_regression(shop, tmp_path_factory):
    mark = tmp_path_factory.mktemp("outside") / "crashed"
    once = f"os.path.exists('{mark}') or (os.mkdir('{mark}'), os.abort())\n        return self"
    (shop / "src/shop/model.py").write_text("import os" + MODEL.replace("return self", once))
    done = check(shop)
    assert (done.returncode, "ended by a signal" in done.stdout) == (1, True)


def grown(done):
    assert done.returncode == 1, done.stdout + done.stderr
    return "its count of steps grew from 100 to 200" in " ".join(done.stdout.split())


def test_each_side_has_its_own_tracked_files_and_the_old_one_borrows_the_rest(shop):
    reading = "sum(int(open(name).read()) for name in ('steps.txt', 'untracked.txt', 'big/' + 'x'))"
    model = "import shop._version" + MODEL.replace('"steps": count()', f'"steps": {reading}')
    (shop / "src/shop/model.py").write_text(model)
    (shop / ".gitignore").write_text("_version.py\nbig/\n")
    (shop / "steps.txt").write_text("100")
    commit(shop)
    (shop / "big").mkdir()
    for name in ("src/shop/_version.py", "untracked.txt", "big/x"):
        (shop / name).write_text("0")
    (shop / "steps.txt").write_text("200")
    assert grown(done := check(shop))
    assert "src/shop/_version.py" in done.stdout


def test_a_library_behind_an_adapter_is_the_repositorys_and_not_the_installed_copy(
    shop, tmp_path_factory, monkeypatch
):
    installed = tmp_path_factory.mktemp("env") / "site-packages"
    shutil.copytree(shop / "src", installed)
    path = os.environ["PYTHONPATH"].replace(str(shop / "src"), str(installed))
    monkeypatch.setenv("PYTHONPATH", path)
    (shop / "adapter.py").write_text("from shop.model import Model")
    write_config(shop, ["adapter:Model"])
    commit(shop)
    (shop / "src/shop/helper.py").write_text(HELPER.format(200))
    assert grown(check(shop))


def test_a_link_from_the_commit_into_the_checkout_is_not_judged(shop):
    (shop / "src/shop/helper.py").rename(shop / "real.py")
    (shop / "src/shop/helper.py").symlink_to(shop / "real.py")
    commit(shop)
    done = check(shop)
    assert done.returncode == 3
    assert "imported shop.helper from" in " ".join(done.stdout.split())


def test_a_crash_is_a_regression(shop):
    crashing = MODEL.replace("return self", "__import__('os').abort()")
    (shop / "src/shop/model.py").write_text(crashing)
    done = check(shop)
    assert done.returncode == 1
    assert "ended by a signal" in done.stdout


def test_more_memory_is_a_regression_unless_its_threshold_allows_it(shop):
    holding = MODEL.replace("return self", "self.kept_ = np.ones(SIZE)\n        return self")
    (shop / "src/shop/model.py").write_text(holding.replace("SIZE", "4_000_000"))
    commit(shop)
    (shop / "src/shop/model.py").write_text(holding.replace("SIZE", "6_000_000"))
    done = check(shop)
    assert done.returncode == 1, done.stderr
    assert re.search(r"larger +\d+ +memory +3\d MB +[45]\d MB", done.stdout)
    assert check(shop, "HEAD", "--memory-threshold", "100%").returncode == 0


@pytest.mark.parametrize(
    ("call", "first"),
    [("self.wait()", "Model.wait"), ("spin(3e7)", "spin")],
    ids=["class", "kernel"],
)
def test_the_profile_puts_the_planted_function_first(shop, call, first):
    (shop / "src/shop/model.py").write_text(MODEL.replace("return self", f"{call}\n        {SLOW}"))
    done = check(shop, "HEAD", "--profile", "--format", "md", "--threshold", "500%")
    assert done.returncode == 1, done.stderr
    rows = done.stdout.partition("Where the time went")[2].splitlines()
    assert rows[4].startswith(f"| {first} |"), done.stdout
    assert rows[4].endswith("| src/shop/model.py |")


@pytest.mark.parametrize("fault", ["raise ValueError", "def ("])
def test_git_bisect_is_told_to_skip_a_commit_that_cannot_be_judged(shop, fault):
    git(shop, "bisect", "start")
    (shop / "src/shop/model.py").write_text(MODEL.replace("return self", fault))
    done = check(shop)
    assert (done.returncode, "skip this commit" in done.stderr) == (125, True)


def test_git_bisect_is_still_told_of_a_regression(shop):
    git(shop, "bisect", "start")
    (shop / "src/shop/helper.py").write_text(HELPER.format(200))
    assert grown(check(shop))


def test_a_bad_ref_or_no_repository_is_bad_input(shop):
    done = check(shop, "--help-me")
    assert (done.returncode, "is no commit" in done.stderr) == (2, True)
    shutil.rmtree(shop / ".git")
    done = check(shop)
    assert (done.returncode, "inside a git repository" in done.stderr) == (2, True)


def test_a_submodule_that_lacks_the_old_commit_is_named_and_not_forgiven(shop, tmp_path_factory):
    origin, inner = tmp_path_factory.mktemp("origin"), shop / "src/shop/vendored"
    git(origin, "init")
    (origin / "helper.py").write_text(HELPER.format(100))
    commit(origin)
    git(shop, "clone", origin, inner)
    (shop / "src/shop/helper.py").write_text("from shop.vendored.helper import steps")
    commit(shop)
    (origin / "helper.py").write_text(HELPER.format(200))
    commit(origin)
    shutil.rmtree(inner)
    git(shop, "clone", "--depth", "1", origin.as_uri(), inner)
    done = check(shop)
    said = " ".join(done.stdout.split())
    assert done.returncode == 3, done.stderr
    assert "lacks src/shop/vendored: the submodule has not fetched that commit" in said
    assert "--allow-inconclusive does not forgive" in said
    config = (shop / "config.yaml").read_text()
    (shop / "src/shop/model.py").write_text(f"{MODEL}\nclass Added(Model): pass\n")
    write_config(shop, ["shop.model:Added"])
    assert check(shop).returncode == 3
    (shop / "config.yaml").write_text(config)
    git(inner, "fetch", "--unshallow")
    assert grown(check(shop))
    shutil.rmtree(inner)
    inner.mkdir()
    (shop / "src/shop/helper.py").write_text("def steps(): import shop.vendored.helper")
    (shop / "src/shop/model.py").write_text(MODEL.replace("@numba", "# @numba"))
    assert "src/shop/vendored is empty" in " ".join(check(shop).stdout.split())


def test_a_case_that_the_commits_config_lacks_is_new_and_one_that_it_has_must_run(shop):
    (shop / "src/shop/model.py").write_text(f"{MODEL}\nclass Added(Model): pass\n")
    write_config(shop, ["shop.model:Model", "shop.model:Added"])
    done = check(shop)
    assert (done.returncode, "it is new" in done.stdout) == (0, True)
    git(shop, "commit", "--no-gpg-sign", "-m", "The config alone", "config.yaml")
    done = check(shop)
    assert (done.returncode, "the old side crashes" in done.stdout) == (3, True)


def test_the_recipe_for_ci_needs_nothing_that_a_fork_lacks():
    page = (Path(__file__).parents[2] / "docs/regressions.md").read_text()
    recipe = page.partition("```yaml")[2].partition("```")[0]
    assert "mlbench check" in recipe
    assert "actions/cache" in recipe
    assert "vars." not in recipe
    assert "secrets." not in recipe


def test_make_check_finds_its_base_or_says_why_not(tmp_path):
    def base():
        done = subprocess.run([BASE_COMMIT], cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout.strip() or done.stderr

    git(tmp_path, "init", "--initial-branch", "main")
    commit(tmp_path)
    assert base() == (
        3,
        "TIMES WERE NOT CHECKED: HEAD has no parent, as in a first commit or a shallow clone.\n",
    )
    for name in ("configs/ci.yaml", "mlbench/runner/worker.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    runnable = commit(tmp_path)
    assert "lacks configs/ci.yaml" in base()[1]
    fork = commit(tmp_path)
    assert base() == (0, runnable)
    git(tmp_path, "switch", "--detach")
    assert base() == (0, runnable)
    commit(tmp_path)
    commit(tmp_path)
    assert base() == (0, fork)
