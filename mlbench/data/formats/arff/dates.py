"""Dates in the patterns of Java's SimpleDateFormat, which ARFF uses. Without a zone, UTC."""

import re
from datetime import UTC, datetime, timedelta, timezone

from mlbench.wording import quoted

DEFAULT_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
_LONGEST_PATTERN = 200
_PIECE = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name: n + 1 for n, month in enumerate(_MONTHS.split()) for name in (month, month[:3])
}
_DIGITS = {"y": 4, "M": 2, "d": 2, "H": 2, "h": 2, "m": 2, "s": 2, "S": 3}
_ZONE = r"Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?"
_WORDS = {"M": "[a-z]{3,9}", "E": "[a-z]{3,9}", "a": "AM|PM", "Z": _ZONE, "z": _ZONE, "X": _ZONE}


class DatePattern:
    """Raises ValueError for a pattern that is not supported."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > _LONGEST_PATTERN:
            raise ValueError(f"it is over {_LONGEST_PATTERN} characters long")
        self.pattern = pattern
        pieces = [match[0] for match in _PIECE.finditer(pattern)]
        self._short_year = "yy" in pieces
        letters = [piece[0] for piece in pieces if piece.isascii() and piece.isalpha()]
        if len(set(letters)) < len(letters):
            raise ValueError("it gives one field twice")
        parts = map(_expression, pieces, [*pieces[1:], " "])
        self._expression = re.compile("".join(parts), re.IGNORECASE | re.ASCII)

    def seconds(self, text: str) -> float:
        """Raises ValueError for text that is no such date."""
        if not (match := self._expression.fullmatch(text.strip())):
            raise ValueError(text)
        field = match.groupdict()
        year, month = int(field.get("y", 1970)), field.get("M", "1").lower()
        if self._short_year and len(field["y"]) == 2:
            year += 1900 if year >= 69 else 2000
        hour = int(field.get("H", 0))
        if "h" in field:
            if not 1 <= int(field["h"]) <= 12:
                raise ValueError(text)
            hour = int(field["h"]) % 12 + (12 if field.get("a", "").upper() == "PM" else 0)
        return datetime(
            year,
            _MONTH_NUMBERS.get(month) or int(month),
            int(field.get("d", 1)),
            hour,
            int(field.get("m", 0)),
            int(field.get("s", 0)),
            int(field.get("S", 0)) * 1000,
            _zone(field.get("Z") or field.get("z") or field.get("X") or ""),
        ).timestamp()


def _expression(piece: str, following: str) -> str:
    letter = piece[0]
    if letter == "'":
        return re.escape(piece[1:-1].replace("''", "'") or "'")
    if not (letter.isascii() and letter.isalpha()):
        return re.escape(piece)
    if letter in _DIGITS and not piece.startswith("MMM"):
        # As in Java, the letters' count is a width only where another number follows at once.
        width = min(len(piece), 4) if following[0] in _DIGITS else f"1,{_DIGITS[letter]}"
        return rf"(?P<{letter}>\d{{{width}}})"
    if letter in _WORDS:
        return f"(?P<{letter}>{_WORDS[letter]})"
    raise ValueError(f"the field {quoted(piece)} is not supported")


def _zone(text: str) -> timezone:
    if not (offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", text)):
        return UTC
    size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return timezone(-size if offset[1] == "-" else size)
