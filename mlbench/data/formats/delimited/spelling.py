"""How cells are spelled in CSV: what is missing, what is padding, and what must stay text."""

import re
import unicodedata
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

NA = "NA"
_SPREADSHEET_ERRORS = [
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#ERROR!", "#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#N/D", "#¡VALOR!", "#¡DIV/0!"),
]
# In quotes, NA is text.
MISSING = ["", NA, "?", *_SPREADSHEET_ERRORS]
# Among numbers these are missing too, in any case. Among text they may be labels.
MISSING_NUMBER = [*map(str.lower, MISSING), "nan", "-nan", "+nan", "n/a", "null", "<na>", "."]
PADDING = " \t\0\u00a0\u3000"

# A spreadsheet would run such text as a formula, unless an apostrophe comes first.
_FORMULA = re.compile("'*[-=+@\r].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[-+](\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
# A name is guarded if it is a number too, or else the header could pass for data.
_RISKY_NAME = re.compile(r"'*([-=+@\r].|[\d.][-+\d.e]*\Z|inf(inity)?\Z)", re.DOTALL | re.IGNORECASE)


def guard_text(text: str) -> str:
    risky = _FORMULA.match(text.lstrip(PADDING)) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if risky else text


def unguard_texts(cells: pa.Array) -> pa.Array:
    """Cells as they were before `guard_text`, with each accented letter in its composed form."""
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, f"(?s)^'({_FORMULA.pattern})", r"\1")
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    encoded = cells.dictionary_encode()
    return pa.array(map(_composed, encoded.dictionary.to_pylist()), cells.type).take(
        encoded.indices
    )


def guard_name(name: str) -> str:
    return f"'{name}" if _RISKY_NAME.match(name.lstrip(PADDING)) else name


def unguard_name(name: str) -> str:
    return _composed(name[1:] if name.startswith("'") and _RISKY_NAME.match(name) else name)


def survives(text: str) -> bool:
    """Whether a text cell is read back as it was written."""
    return (text == NA or text not in MISSING) and text == text.strip(PADDING)


def is_code(label: str) -> bool:
    """Whether it is like `EU` or `APAC`, and so like `NA`."""
    return bool(re.fullmatch("[A-Z]{2,5}", label)) and label not in ("YES", "TRUE", "FALSE")


def could_include_na(labels: Collection[str]) -> bool:
    return NA in labels or (len(labels) > 0 and all(map(is_code, labels)))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
