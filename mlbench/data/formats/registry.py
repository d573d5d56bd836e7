"""The file formats: their names, how each is recognised, and where its code lives."""

import codecs
import re
from importlib import import_module
from typing import Any

from mlbench.data.streams.source import Source, plain_name
from mlbench.errors import InputError
from mlbench.wording import quoted, suggestion

# A format's package, and its class in that package's `reader` module.
_PACKAGES = {
    "arff": ("arff", "ArffReader"),
    "libsvm": ("libsvm", "LibsvmReader"),
    "csv": ("delimited", "CsvReader"),
    "tsv": ("delimited", "TsvReader"),
    "parquet": ("parquet", "ParquetReader"),
    "mlb": ("mlb", "MlbReader"),
}
FORMATS = tuple(_PACKAGES)
_SPELLINGS = {name: name for name in FORMATS} | {"svm": "libsvm", "svmlight": "libsvm"}
_BINARY = {b"PAR1": "parquet", b"PK\3\4": "mlb"}
_LIBSVM_ROW = re.compile(rb"[-+\d.eE]++( ++(qid|\d++):[-+\w.]++)++ *(#.*)?")
_UNREADABLE = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16 text. Save it with the UTF-8 encoding.",
    (b"\x28\xb5\x2f\xfd",): "is compressed with Zstandard. Unpack it, or use gzip, bzip2 or xz.",
    (b"\xd0\xcf\x11\xe0",): "is an Office document. Save it as CSV.",
}


def reader_class(format: str) -> Any:
    package, name = _PACKAGES[format]
    return getattr(import_module(f"{__package__}.{package}.reader"), name)


def writer_function(format: str) -> Any:
    return getattr(import_module(f"{__package__}.{_PACKAGES[format][0]}.writer"), f"write_{format}")


def format_named(name: str) -> str:
    if name.lower() not in _SPELLINGS:
        raise InputError(f"{quoted(name)} is not a format. {suggestion(name, FORMATS)}")
    return _SPELLINGS[name.lower()]


def format_of_suffix(file: str) -> str | None:
    return _SPELLINGS.get(plain_name(file).suffix[1:].lower())


def recognise(source: Source, given: str | None) -> str:
    """The format that was given, else the one that the content or failing that the name shows."""
    file, head = source.name, source.head
    if not head:
        raise InputError("is empty.", file)
    for marks, message in _UNREADABLE.items():
        if head.startswith(marks):
            raise InputError(message, file, 1)
    if given:
        return format_named(given)
    if head[:4] in _BINARY and b"\0" in head[:1000]:
        return _BINARY[head[:4]]
    lines = [line.strip() for line in head.removeprefix(codecs.BOM_UTF8).splitlines()]
    content = [line for line in lines if line and not line.startswith((b"%", b"#"))][:100]
    if content and re.match(rb"@(relation|attribute)\s", content[0] + b" ", re.IGNORECASE):
        return "arff"
    if content and _LIBSVM_ROW.fullmatch(content[0]):
        return "libsvm"
    if by_name := format_of_suffix(str(source.plain_name)):
        return by_name
    if head[:1000].count(b"\0") > 2:
        what = "is a ZIP archive of a file that " * (source.compression == "zip")
        raise InputError(f"{what}is not UTF-8 text, Parquet or .mlb, so it cannot be read.", file)
    if not content:
        return "arff" if any(line.startswith(b"%") for line in lines) else "libsvm"
    if re.match(rb"([-+\w.,]++[ \t]++)*(qid|\d+):[^\s:,;]+(\s|#|$)", content[0]):
        return "libsvm"
    if re.fullmatch(rb"[-+\d.eE]+([ \t]*#.*)?", content[0]):
        return "libsvm"  # a row of zeros
    if re.search(rb"[,;\t|]", content[0]):
        return "tsv" if b"\t" in content[0] else "csv"
    if 2 * sum(bool(re.search(rb"[,;\t|]", line)) for line in content) > len(content):
        return "csv"  # below a title
    raise InputError(
        f"{quoted(content[0])} does not look like the start of ARFF, LIBSVM or CSV. "
        f"Name the format with --format: {', '.join(FORMATS)}.",
        file,
        lines.index(content[0]) + 1,
    )
