"""Which rows `--only` picks. A row goes by its algorithm's name and by its label."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from mlbench.errors import InputError
from mlbench.wording import suggestion


def is_picked(names: Iterable[str], patterns: Iterable[str]) -> bool:
    return any(name == one or fnmatchcase(name, one) for name in names for one in patterns or "*")


def check_patterns(patterns: Iterable[str], names: list[str]) -> None:
    for pattern in patterns:
        if not is_picked(names, [pattern]):
            is_a_start = is_picked(names, [f"{pattern}*"])
            advice = f"Did you mean '{pattern}*'?" if is_a_start else suggestion(pattern, names)
            raise InputError(f"--only {pattern!r} matches no algorithm of this run. {advice}")
