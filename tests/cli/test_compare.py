import pytest

from mlbench.cli.shared.gate import parse_threshold
from mlbench.errors import InputError
from mlbench.results import storage
from tests.cli.running import mlbench
from tests.results.made_up import case, result


@pytest.mark.parametrize(
    ("fit", "options", "code", "said"),
    [
        ((2, 2, 2), [], 1, "Regression: 1 slower."),
        ((2, 2, 2), ["--threshold", "150%"], 0, "No regression: 1 unchanged."),
        ((1,), [], 3, "its times need 3 repeats"),
        ((1,), ["--allow-inconclusive"], 0, "1 inconclusive"),
        (
            (2, 2, 2),
            ["--format", "md"],
            1,
            "a\\|&lt;b&gt; (mlbench) | **slower** | 3 | fit | 1.00s | 2.00s | **2.00× (1.98–2.02)",
        ),
    ],
)
def test_exit_codes_and_output(tmp_path, fit, options, code, said):
    storage.save(result(case("a|<b>", fit=(1, 1, 1))), tmp_path / "old.json")
    storage.save(result(case("a|<b>", fit=fit)), tmp_path / "new.json")
    done = mlbench(tmp_path, "compare", "old.json", "new.json", *options)
    assert done.returncode == code
    assert said in done.stdout


def test_a_threshold_is_a_share_or_a_percentage_and_never_a_guess():
    assert parse_threshold("0.25") == parse_threshold("25%") == parse_threshold(" 25 % ") == 0.25
    for text in ("25", "1", "0", "-5%", "nan", "much"):
        with pytest.raises(InputError, match="--threshold"):
            parse_threshold(text)
