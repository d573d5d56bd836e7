"""Say what is wrong with the token at which a LIBSVM line was refused."""

import re

from mlbench.data import limits
from mlbench.wording import not_a_number, quoted

_TOKEN = re.compile(rb"[^ \t\r\n#]*")
_MULTI_LABEL = "multi-label files are not supported"


def describe_fault(text: bytes, at: int) -> str:
    token = _TOKEN.findall(text, at, at + 1000)[0]
    line_start = max(text.rfind(b"\n", 0, at), text.rfind(b"\r", 0, at)) + 1
    if not text[line_start:at].strip(b" \t"):
        return _describe_label(token)
    if re.match(rb"\d+ \d+ \d+[ \t]*[\r\n]", text[line_start : line_start + 100]):
        return (
            "three counts, such as 'rows features labels', are not a row. Delete this line if "
            f"it is a header, but note that {_MULTI_LABEL}."
        )
    return _describe_pair(token)


def _describe_label(token: bytes) -> str:
    if re.fullmatch(rb"[-+\d.]+(,[-+\d.]*)+", token):
        return f"{quoted(token)} is a list of labels, and {_MULTI_LABEL}. Give each row one label."
    if re.fullmatch(rb"[-+\d.]+:\S+", token):
        return (
            f"this row starts with {quoted(token)}, not with a label. Rows without a label, as in "
            "multi-label files, and label:weight are not supported."
        )
    return f"the label {not_a_number(token)} A LIBSVM row looks like '1 3:0.5 7:2'."


def _describe_pair(token: bytes) -> str:
    index, colon, value = token.partition(b":")
    if not colon:
        return f"{quoted(token)} is not an index:value pair. Is the row cut off?"
    if index in (b"cost", b"sid"):
        return f"SVMlight's '{index.decode()}:' is not supported. Remove it."
    if index == b"qid":
        return f"{quoted(token)}: a row takes one qid, a whole number from 0 to 2^63 - 1."
    if not index.isdigit():
        return f"the index {quoted(index)} is not a whole number from 0 up."
    if int(index) > limits.LIBSVM_INDEX:
        return f"the index {quoted(index)} is over the limit of {limits.LIBSVM_INDEX:,}."
    if not value:
        return f"the index {int(index)} has no value. Is the row cut off?"
    return f"at index {int(index)}, {not_a_number(value)}"
