"""Phrases that messages share, and users' text made safe to show."""

import difflib
import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import islice

_LONGEST_SHOWN = 60
_MOST_COMPARED = 20_000
_MOST_LISTED = 8
_MOST_CHOICES = 20
# C0 and C1 controls, line separators, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` on one line, with characters that would steer a terminal written as escapes."""
    return _UNSAFE.sub(lambda found: found.group().encode("unicode_escape").decode(), text)


def quoted(text: str | bytes) -> str:
    """A short piece of a user's file, with control characters escaped."""
    if isinstance(text, bytes):
        text = text[: 4 * _LONGEST_SHOWN].decode(errors="replace")
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")


def listed(names: Iterable[str], most: int = _MOST_LISTED) -> str:
    first = [quoted(name) for name in islice(names, most + 1)]
    return ", ".join(first[:most]) + (" and more" if len(first) > most else "")


def with_and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def how_to_keep(names: Sequence[str], as_what: str = "") -> str:
    """The sentence that says how to undo leaving these columns out."""
    is_one = len(names) == 1
    is_short = is_one and len(names[0]) <= _LONGEST_SHOWN and names[0].isprintable()
    flag = f"--keep {shlex.quote(names[0]) if is_short else 'NAME'}"
    what = ("it" if is_one else "one") + (f" as {as_what}" if as_what else "")
    return f"To keep {what}: {flag}, or `keep` in a config."


def suggestion(wrong: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the closest choice. Failing that, `otherwise` or the first few."""
    names = list(islice(choices, _MOST_COMPARED))
    by_spelling = {name[:_LONGEST_SHOWN].casefold(): name for name in names}
    close = difflib.get_close_matches(wrong[:_LONGEST_SHOWN].casefold(), by_spelling, n=1)
    if close:
        return f"Did you mean {quoted(by_spelling[close[0]])}?"
    every = f"Choose from {listed(dict.fromkeys(names), _MOST_CHOICES)}."
    return otherwise or (every if names else "There are none.")


def not_a_number(text: str | bytes) -> str:
    """A sentence that refuses a value, and says why if it only looks like a number."""
    shown = quoted(text)
    if not shown.isascii() or "\\x" in shown:
        return f"{shown} is not a number: use only plain digits, signs and spaces."
    if re.search(r"\d,\d", shown):
        return f"{shown} is not a number: write 1234.5, with a point and no thousands separator."
    return f"{shown} is not a number."
