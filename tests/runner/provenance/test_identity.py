import pytest

from mlbench.runner.provenance.identity import Identities
from tests.results.made_up import case, result


@pytest.mark.parametrize(
    ("part", "name", "value", "is_same"),
    [
        (lambda run: run.cases[0], "params", {"n_neighbors": 2}, False),
        (lambda run: run.datasets[0], "sha256", "1", False),
        (lambda run: run.config, "seed", 1, False),
        (lambda run: run.environment, "threads", 8, False),
        (lambda run: run.environment, "packages", {"numpy": "3"}, False),
        (lambda run: run.config, "repeats", 9, True),
        (lambda run: run.cases[0], "group", 7, True),
    ],
)
def test_an_identity_follows_what_the_figures_depend_on(part, name, value, is_same):
    run = result(case())
    before = Identities(run, []).of(run.cases[0])
    setattr(part(run), name, value)
    assert (Identities(run, []).of(run.cases[0]) == before) == is_same


@pytest.mark.parametrize(
    ("edited", "is_same"),
    [
        ("shared/constants.py", False),
        ("bakery/table.json", False),
        ("weights.bin", False),
        ("bakery/notes.txt", True),
    ],
)
def test_it_follows_linked_code_and_files_that_the_code_or_a_parameter_names(
    tmp_path, monkeypatch, edited, is_same
):
    for folder in ("bakery", "shared"):
        (tmp_path / folder).mkdir()
    (tmp_path / "bakery/__init__.py").write_text("TABLE = 'table.json'")
    (tmp_path / "bakery/shared").symlink_to("../shared")
    (tmp_path / "bakery/loop").symlink_to(".")
    monkeypatch.syspath_prepend(tmp_path)
    run = result(case("bakery:Model", "import", params={"start": ["weights.bin"]}))
    identities = set()
    for content in ("1", "2"):
        (tmp_path / edited).write_text(content)
        identities.add(Identities(run, [str(tmp_path)]).of(run.cases[0]))
    assert (len(identities) == 1) == is_same
