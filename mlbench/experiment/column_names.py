"""What a column's name says of it, where its values alone could be read in two ways."""

import re

_QUANTITIES = {
    *("age", "amount", "area", "balance", "cases", "clicks", "cnt", "cost", "count", "counts"),
    *("days", "distance", "duration", "height", "hours", "income", "length", "minutes", "months"),
    *("population", "price", "profit", "qty", "quantity", "revenue", "salary", "sales", "seconds"),
    *("total", "views", "visits", "volume", "wage", "weight", "years"),
}
_UNITS = {"usd", "eur", "gbp", "kg", "g", "km", "m", "cm"}
_COUNTING = {"n", "num", "number", "count", "total"}
_KEYS = {"id", "uuid", "guid"}
_SERIALS = {"key", "serial", "no", "nr", "number", "code", "ref"}
_ROW_NUMBERS = (["index"], ["idx"], ["row"], ["rownames"], ["level", "0"])


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)] or [""]


def names_a_quantity(name: str) -> bool:
    """Like `SalePrice`, `weight_kg` or `num_children`, and unlike `price_range`."""
    words = [word for word in _words(name) if word not in _UNITS] or [""]
    return words[-1] in _QUANTITIES or (len(words) > 1 and words[0] in _COUNTING)


def names_a_key(name: str) -> bool:
    words = _words(name)
    return words[0] in _KEYS or words[-1] in _KEYS


def names_an_identifier(name: str) -> bool:
    words = _words(name)
    is_row_number = words in _ROW_NUMBERS or words[0] == "unnamed"
    return names_a_key(name) or words[-1] in _SERIALS or is_row_number
