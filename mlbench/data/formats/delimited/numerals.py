"""Numbers as spreadsheets show them: `$1,234.50`, `1 234,5 €`, `(12)`, `−3` and `7%`.

Only cells that are no plain number come here, so plain files pay nothing for it.
"""

import functools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_SPACE = r"[ \x{a0}\x{2009}\x{202f}]"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY"
_MINUS = "[-−–]"
_MAY_BE_ONE = r"^[^a-z]*[-−–\d][^a-df-z]*$"


@dataclass(frozen=True)
class Numerals:
    """`values` is NaN where a text is no number. `units` holds its currency sign, `%` or nothing.
    `is_ambiguous` marks those like `1,234`, which depend on the decimal mark."""

    values: np.ndarray
    units: pa.Array
    is_ambiguous: np.ndarray


@functools.cache
def _pattern(decimal_comma: bool) -> str:
    mark, comma = (",", r"\.") if decimal_comma else (r"\.", ",")
    thousands = rf"[1-9]\d{{0,2}}(?:(?:{comma}|{_SPACE}|['’])\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:{comma}\d\d)+{comma}\d{{3}}"
    return (
        rf"^(?P<sign>[+(]|{_MINUS})?(?:(?P<before>{_CURRENCY}){_SPACE}*(?P<inner>\(|{_MINUS})?)?"
        rf"(?P<whole>{thousands}|{lakhs}|\d*)(?:{mark}(?P<fraction>\d+))?"
        rf"(?P<power>[eE](?:\+|{_MINUS})?\d{{1,4}})?"
        rf"(?:{_SPACE}*(?P<after>{_CURRENCY}|%))?(?P<close>\))?$"
    )


def read_numerals(texts: pa.Array, decimal_comma: bool) -> Numerals:
    if not _matches(texts, _MAY_BE_ONE).any():  # plain text is spared the rest
        nothing = np.zeros(len(texts), bool)
        return Numerals(np.full(len(texts), np.nan), pa.repeat("", len(texts)), nothing)
    found = pc.extract_regex(texts, _pattern(decimal_comma))
    sign, before, inner, whole, fraction, power, after, close = (
        part.fill_null("") for part in found.flatten()
    )
    signs, units = _joined(sign, inner), _joined(before, after)
    is_percent = _matches(after, "%")
    has_digits = _matches(_joined(whole, fraction), r"\d")
    # Accounting formats show zero as a currency sign and a dash.
    is_dash = ~has_digits & _matches(signs, _MINUS) & _matches(units, "[^%]")
    is_number = (
        (has_digits | is_dash)
        & (_matches(signs, r"\(") == _matches(close, r"\)"))
        & ~_matches(signs, "..")
        & ~(is_percent & _matches(_joined(before, power), "."))
    )
    # A percentage moves its point, which unlike a division rounds only once.
    power = pc.if_else(is_percent, "e-2", pc.replace_substring_regex(power, _MINUS, "-"))
    plain = _joined("0", pc.replace_substring_regex(whole, r"\D", ""), ".", fraction, "0", power)
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.where(_matches(signs, rf"\(|{_MINUS}") & has_digits, -values, values)
    is_ambiguous = _matches(texts, r"^\D*[1-9]\d{0,2}(,\d{3}\D*|\.\d{3}[^\d%]*)$")
    return Numerals(np.where(is_number, values, np.nan), units, is_ambiguous & is_number)


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
