import pytest

from tests.results.made_up import case

pytest.importorskip("distributed")
from mlbench.runner.executors.cluster.spreading import place


def search(library, **fields):
    settings = [case(f"C={C}", library, setting={"C": C}, setting_of="s") for C in (1, 2)]
    return [case("s", library, grid={"C": [1, 2]}, **fields), *settings]


def test_a_setting_has_one_host_in_every_library():
    places = place(search("mlbench") + search("sklearn"), "b", ["a", "b"])
    assert "".join(places.values()) == "bbabba"


@pytest.mark.parametrize(
    "cases", [[*search("mlbench"), case()], search("mlbench", warm_start=True)]
)
def test_a_search_stays_whole_if_spreading_it_would_be_unfair_or_impossible(cases):
    assert set(place(cases, "b", ["a", "b"]).values()) == {"b"}
