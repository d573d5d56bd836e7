"""What a column's name says of it, where its values alone could be read in two ways."""

import re

_QUANTITIES = {
    *("age", "altitude", "amount", "area", "balance", "bedrooms", "bytes", "cap", "cases"),
    *("children", "clicks", "cnt", "cost", "count", "counts", "days", "depth", "distance"),
    *("duration", "elevation", "height", "hours", "income", "length", "mileage", "minutes"),
    *("months", "percent", "population", "price", "profit", "qty", "quantity", "revenue", "rooms"),
    *("salary", "sales", "score", "seconds", "temperature", "total", "views", "visits", "volume"),
    *("wage", "weight", "years"),
}
_UNITS = {"usd", "eur", "gbp", "kg", "g", "km", "m", "cm", "mm"}
_COUNTING = {"n", "num", "number", "count", "total"}
_CLASSES = {"class", "label", "category"}
_KEYS = {"id", "uuid", "guid"}
_SERIALS = {"key", "serial", "no", "nr", "num", "number", "code", "ref"}
_ROW_NUMBERS = {"index", "idx", "row", "rownames", "rownum", "rowid", "obs", "level 0"}
# Run together, as in CUSTOMERID.
_KEY = re.compile(r"(customer|user|patient|client|order|sample|subject|case|object|record)(id|no)")


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)] or [""]


def names_classes(name: str) -> bool:
    """A bare `label` says nothing: it is what LIBSVM and many people call any target."""
    words = _words(name)
    return words[-1] in _CLASSES and words != ["label"]


def names_a_quantity(name: str) -> bool:
    """Like `SalePrice`, `weight_kg` or `num_children`, and unlike `price_range`."""
    words = [word for word in _words(name) if word not in _UNITS] or [""]
    is_count = len(words) > 1 and words[0] in _COUNTING and words[-1] not in _CLASSES
    return words[-1] in _QUANTITIES or is_count


def mentions_a_quantity(name: str) -> bool:
    return names_a_quantity(name) or not (_QUANTITIES | _UNITS).isdisjoint(_words(name))


def names_a_key(name: str) -> bool:
    words = _words(name)
    is_key = words[0] in _KEYS or words[-1] in _KEYS or _KEY.fullmatch(words[-1])
    return bool(is_key) and words[-1] not in _UNITS


def names_a_row_number(name: str) -> bool:
    words = _words(name)
    is_numbered = words[0] == "row" and words[-1] in _SERIALS
    return " ".join(words) in _ROW_NUMBERS or words[0] == "unnamed" or is_numbered


def names_a_serial(name: str) -> bool:
    """Like `invoice_no`, though also like `reynolds_number`."""
    return _words(name)[-1] in _SERIALS
