import pytest

from mlbench.experiment.search.grids import GridSearch, settings_of

SETTINGS = settings_of({"C": [4, 1, 2], "gamma": [1, 2]})


def run(search, loss_of):
    batches = []
    while candidates := search.ask():
        batches.append(candidates)
        for candidate in candidates:
            search.tell(candidate, loss_of(**candidate.setting))
    return batches


@pytest.mark.parametrize(("is_warm", "at_once"), [(False, 6), (True, 1)])
def test_every_setting_is_tried_on_every_fold_and_the_lowest_loss_wins(is_warm, at_once):
    search = GridSearch(SETTINGS, folds=3, is_warm=is_warm)
    batches = run(search, lambda C, gamma: abs(C - 2) - gamma)
    assert [len(batch) for batch in batches] == [at_once] * (18 // at_once)
    assert search.best() == {"C": 2, "gamma": 2}


def test_a_setting_that_fails_is_neither_tried_again_nor_started_from():
    search = GridSearch(SETTINGS[:3], folds=2, is_warm=True)
    tried = [one for [one] in run(search, lambda C, gamma: None if C == 2 else C)]
    steps = [(one.setting["C"], one.start and one.start["C"]) for one in tried]
    assert steps == [(1, None), (2, 1), (4, 1), (1, None), (4, 1)]


def test_with_no_setting_scored_there_is_no_best():
    run(search := GridSearch(SETTINGS, folds=2, is_warm=False), lambda C, gamma: None)
    assert search.best() is None
