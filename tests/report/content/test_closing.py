"""What follows the table: the recommendation, ranks, growth and best against best."""

import numpy as np
import pytest

from mlbench.results.analysis.best_vs_best import best_against_best
from mlbench.results.analysis.ranks import leagues, standings
from mlbench.results.analysis.recommendation import recommend
from mlbench.results.analysis.scaling import curves
from mlbench.results.packing import pack_mistakes
from tests.report.rendering import as_latex, as_markdown, as_text
from tests.results.made_up import case, result


def rival(label, seconds, error, **fields):
    return case(label, fit=[seconds], sample={"error": error}, **fields)


def ranked(made):
    [league] = leagues(made)
    return standings(league, made)


def test_the_fastest_within_the_margin_is_recommended_beside_the_most_accurate():
    cases = rival("best", 9, 0.1), rival("near", 2, 0.11), rival("poor", 1, 0.2), rival("x", 5, 0.3)
    [found] = recommend(result(*cases))
    assert (found.best.label, found.fastest.label, found.tied) == ("best", "near", [])
    assert recommend(result(*cases, margin=0.1))[0].fastest.label == "poor"
    assert as_text(result(*cases)).endswith(
        "Most accurate: best (error .1000).\n"
        "Fastest within .01 of that: near (.1100, 4.5× as fast)."
    )


def test_ties_are_called_ties_and_the_unfinished_are_named():
    made = result(rival("a", 1.05, 0.1), rival("b", 1, 0.1), case("c", status="budget"))
    assert as_text(made).splitlines()[-3:] == [
        "Most accurate: b (error .1000). 1 other is too close to call.",
        "Fastest within .01 of that: the same, at 1.10s.",
        "Out of time or memory: c.",
    ]


@pytest.mark.parametrize(("error", "named"), [(0.1, "a"), (0.05, "a in scikit-learn")])
def test_a_library_is_named_only_if_our_copy_is_worse(error, named):
    made = result(rival("a", 2, 0.1), rival("a", 1, error, library="sklearn"), rival("b", 3, 0.3))
    assert f"Most accurate: {named} (error" in as_text(made)
    assert "too close" not in as_text(made)


def test_a_peers_slightly_better_score_is_not_passed_off_as_ours():
    ours, theirs = (
        case(
            "a",
            library=library,
            fit=[1],
            sample={"error": error, "mistakes": pack_mistakes(wrong, np.zeros(10))},
        )
        for library, error, wrong in (
            ("mlbench", 0.2, np.arange(10) < 2),
            ("sklearn", 0.1, np.arange(10) < 1),
        )
    )
    assert "a (error .1000 in scikit-learn, .2000 in mlbench)" in as_text(result(ours, theirs))


def test_the_highest_auc_is_best():
    cases = [case(f"{auc}", sample={"auc": auc}, metric="auc_loss") for auc in (0.6, 0.9)]
    assert "Most accurate: 0.9 (AUC .9000)" in as_text(result(*cases), 200)


def test_equal_errors_share_ranks_and_the_unfinished_come_last():
    def on(dataset):
        return {"dataset": dataset, "experiment": dataset, "series": "Test"}

    made = result(
        *(rival(label, 1, error, **on("x")) for label, error in zip("abc", [0.1, 0.1, 0.05])),
        *(rival(label, 1, error, **on("y")) for label, error in zip("ab", [0.1, 0.2])),
        case("c", status="timeout", **on("y")),
    )
    assert [one.by_score for one in ranked(made)] == [1.75, 2.25, 2]
    assert "| 1.75" in as_markdown(made).replace("*", "")


def test_equal_counts_of_mistakes_tie_and_a_search_has_no_rank_by_time():
    def folded(label, dataset, errors, **fields):
        made = case(
            label, fit=[1, 1], folds=2, dataset=dataset, experiment=dataset, series="T", **fields
        )
        for sample, error, rows in zip(made.samples, errors, (10, 11)):
            sample.error, sample.test_rows = error, rows
        made.error = sum(errors) / 2
        return made

    rows = ("a", [1 / 10, 0], {}), ("b", [0, 1 / 11], {"grid": {"C": [1]}})
    league = ranked(result(*(folded(n, d, e, **f) for d in "xy" for n, e, f in rows)))
    assert [(one.by_score, one.by_time) for one in league] == [(1.5, 1), (1.5, None)]


def test_a_search_is_not_timed_against_a_single_fit():
    cases = rival("search", 50, 0.1, grid={"C": [1]}), rival("single", 1, 0.105)
    closing = as_text(result(*cases), 200)
    assert "Most accurate: search" in closing
    assert "×" not in closing


def test_a_quadratic_has_exponent_two():
    made = result(*(case(fit=[n**2], experiment=f"{n}", series="S", rows=n) for n in (10, 30, 99)))
    [curve] = curves(made, "rows")
    assert round(curve.exponent("fit"), 9) == 2
    assert "2.00" in as_text(made, 80)


def test_our_best_variant_meets_the_fastest_peer_of_any_variant():
    own = {"promise": "neighbours", "group": 0}
    cases = [
        case("knn.brute", fit=[1], predict=[9], **own),
        case("knn.brute", "sklearn", fit=[1], predict=[7]),
        case("knn.ball_tree", fit=[5], predict=[5], **own),
        case("knn.ball_tree", "sklearn", fit=[3], predict=[3]),
        case("knn.filtered", fit=[2], predict=[1], **own),
    ]
    [match] = best_against_best(result(*cases, baseline="fastest"))
    assert (match.ours.label, match.peer.label) == ("knn.filtered", "knn.ball_tree")
    assert match.speedup.value == 2
    assert best_against_best(result(*cases)) == []


def test_a_table_with_no_prediction_has_no_predict_column():
    clustering = {"task": "cluster", "metric": "objective", "sample": {"objective": 12.5}}
    cases = [case(library=name, **clustering) for name in ("mlbench", "sklearn")]
    for one in cases:
        one.predict_seconds = None
    made = result(*cases)
    tables = [as_text(made, page) for page in (40, 60, 200)]
    for text in [*tables, as_markdown(made), as_latex(made)]:
        assert ("predict" in text, "error" in text, "objective" in text) == (False, False, True)
