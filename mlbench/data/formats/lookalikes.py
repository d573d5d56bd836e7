"""Labels that were probably meant as one, and would quietly split a class in two."""

import unicodedata
from collections.abc import Iterable

# `a` and `A`, or `CO` and `Co`, are often different things.
_SHORTEST_WORD = 3


def caseless(label: str) -> str:
    """The label without its case, final full stop, or typographic spaces and letters."""
    plain = unicodedata.normalize("NFKC", label).replace("’", "'")
    return plain.strip().removesuffix(".").casefold()


def plain_spelling(label: str) -> str:
    plain = caseless(label)
    return plain if len(plain) >= _SHORTEST_WORD else label


def find_lookalikes(labels: Iterable[str]) -> tuple[str, str] | None:
    seen: dict[str, str] = {}
    for label in labels:
        if (first := seen.setdefault(plain_spelling(label), label)) != label:
            return first, label
    return None
