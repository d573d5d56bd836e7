"""Decide what each column of a CSV file holds, from all of its cells.

Numbers are numbers however a spreadsheet showed them. A column of numbers with a slip in it is
refused: taking it for text would quietly turn a measurement into categories.
"""

import re
import shlex
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlbench.data.dataset import Attribute
from mlbench.data.formats.delimited.cells import Cells
from mlbench.data.formats.delimited.dates import are_dates
from mlbench.data.formats.delimited.dialect import Dialect
from mlbench.data.formats.delimited.numerals import read_numerals
from mlbench.data.formats.delimited.spelling import MISSING_NUMBER
from mlbench.data.formats.delimited.survey import FEW_WORDS, NumberSurvey, Survey
from mlbench.data.formats.lines import LineError
from mlbench.data.reader import Hints
from mlbench.wording import counted, how_to_keep, not_a_number, quoted

_FEW_VALUES = 20
# Among no more different numbers than this, or `_FEW_VALUES` that repeat, a word is one more label.
_FEW_NUMBERS = 10
_LONGEST_EXAMINED = 100
_LOCAL_NUMBER = re.compile(
    r"[-+−–(]?[$€£¥]?\d+([,'\s]\d{3}|\.\d{3}(?=.*,))*([.,．]\d+)?([eE][-+−]?\d+)?\s?[-)%$€]?"
)
_DIGIT = re.compile(r"\d")
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s?([^\d\s.,]{1,12})")


class ColumnInference:
    """Describes a surveyed file's columns, and then reads their numbers.

    `placeholders` gets the word that stands for a missing number in a column, by its name.
    """

    def __init__(
        self,
        names: list[str],
        survey: Survey,
        batches: Callable[[], Iterator[Cells]],
        dialect: Dialect,
        hints: Hints,
    ) -> None:
        self._names, self._survey, self._dialect, self._hints = names, survey, dialect, hints
        self.placeholders = dict(hints.notation.placeholders)
        self.notes: list[str] = []
        self._distinct_numbers: dict[int, int] = {}
        self._numbers = {
            column: NumberSurvey(column, bool(dialect.decimal_comma))
            for column in survey.first_texts
            if self._may_be_numbers(column)
        }
        for cells in batches() if self._numbers else ():
            for numbers in self._numbers.values():
                numbers.add(cells)

    def _may_be_numbers(self, column: int) -> bool:
        """Judged from its first distinct values, so that plain text costs no further pass."""
        name = self._names[column]
        like = self._hints.like.get(name)
        if self._hints.skips(name) or (like and like.kind != "numeric"):
            return False
        values = self._survey.distinct[column].values
        if not (like or _DIGIT.search("".join(values))):
            return False
        texts = [value for value in values if value.lower() not in MISSING_NUMBER]
        numerals = read_numerals(pa.array(texts, pa.string()), bool(self._dialect.decimal_comma))
        words = int(np.isnan(numerals.values).sum())
        self._distinct_numbers[column] = count = len(texts) - words
        return bool(like) or (count > 0 and (words <= FEW_WORDS or count > words))

    def attribute(self, column: int, is_target: bool) -> Attribute:
        name, survey = self._names[column], self._survey
        like = self._hints.like.get(name)
        if column not in survey.distinct:
            return Attribute(name, like.kind if like else "numeric")
        if self._hints.skips(name):
            return Attribute(name, "string")
        distinct = survey.distinct[column]
        if like and like.kind != "numeric":
            is_nominal = like.kind == "nominal"
            return distinct.attribute(name, True) if is_nominal else Attribute(name, like.kind)
        if not survey.texts[column] or self._holds_numbers(column, is_target):
            return Attribute(name)
        if column in survey.iso_dates:
            return Attribute(name, "date")
        if name in self._hints.keep and not like:
            return distinct.attribute(name, True)
        values = [value[:_LONGEST_EXAMINED] for value in distinct.values]
        if are_dates(values) and not like:
            return Attribute(name, "string")
        if like or self._is_meant_as_numbers(column, values):
            words = self._numbers[column].first_words if column in self._numbers else {}
            strays = (found for found in words.items() if found[0] != self.placeholders.get(name))
            text, line = next(strays, survey.first_texts[column])
            if line in survey.edge_rows_without_numbers:
                found = (
                    f"this row has text, such as {quoted(text)} in {quoted(name)}, and no number"
                )
                raise LineError(f"{found}. Remove a row of units, or a note.", line)
            raise LineError(_describe_stray(name, text), line)
        return distinct.attribute(name, is_target)

    def _holds_numbers(self, column: int, is_target: bool) -> bool:
        name, numbers = self._names[column], self._numbers.get(column)
        if numbers is None:
            return False
        if numbers.words.keys() - {self.placeholders.get(name)}:
            # In the target, the word may be a class, whose rows would be lost.
            if is_target or not self._has_placeholder(column) or name in self.placeholders:
                return False
            [(word, count)] = numbers.words.items()
            self.placeholders[name] = word
            found = f"In {quoted(name)}, {quoted(word)} is read as a missing number"
            undo = "" if self._hints.to_predict else f" {how_to_keep([name], 'text')}"
            self.notes.append(f"{found}: {counted(count, 'cell')}.{undo}")
        _refuse_mixed_units(name, numbers)
        if numbers.ambiguous and self._dialect.decimal_comma is None:
            text, line = numbers.ambiguous
            cause = "could hold a thousands separator or a decimal mark, and no cell shows which"
            advice = "Save the file without thousands separators, or with a decimal point."
            raise LineError(f"in {quoted(name)}, {quoted(text)} {cause}. {advice}", line)
        return True

    def _has_placeholder(self, column: int) -> bool:
        """One word, used again and again among many numbers. `<0.5` says more than "missing"."""
        name, words = self._names[column], self._numbers[column].words
        if self._hints.notation.missing is not None or name in self._hints.keep:
            return False
        word, count = words.most_common(1)[0]
        few = _FEW_VALUES if self._survey.distinct[column].repeats else _FEW_NUMBERS
        is_many = self._distinct_numbers[column] > few or name in self._hints.like
        return (
            is_many and len(words) == 1 and count > 1 and word != name and not _DIGIT.search(word)
        )

    def _is_meant_as_numbers(self, column: int, values: list[str]) -> bool:
        survey, found = self._survey, self._numbers.get(column)
        formatted, repeats = found.formatted if found else 0, survey.distinct[column].repeats
        numbers, texts = survey.numbers[column] + formatted, survey.texts[column] - formatted
        if numbers > texts and (texts <= 2 or (numbers >= 9 * texts and len(values) > _FEW_VALUES)):
            return True
        # Repeated numbers beside `90+` are labels.
        is_many = self._distinct_numbers.get(column, 0) > _FEW_VALUES
        words = found.words if found and len(found.words) <= FEW_WORDS and is_many else ()
        if words and not (repeats and any(map(_DIGIT.search, words))):
            return True
        few = len(values) <= _FEW_VALUES and repeats
        if all(map(_LOCAL_NUMBER.fullmatch, values)):
            return numbers > 0 or not few
        units = {match and match[1] for match in map(_WITH_UNIT.fullmatch, values)}
        return len(units) == 1 and None not in units and not few

    def read_numbers(self, cells: Cells, column: int) -> np.ndarray:
        """The cells of a numeric column that are no plain number."""
        name, texts = self._names[column], cells.text_cells(column)
        values = read_numerals(texts, bool(self._dialect.decimal_comma)).values
        is_placeholder = pc.equal(texts, self.placeholders.get(name, ""))
        if (strays := np.isnan(values) & ~is_placeholder.to_numpy(zero_copy_only=False)).any():
            at = int(strays.argmax())
            line = cells.lines[cells.is_text[column]][at]
            raise LineError(_describe_stray(name, texts[at].as_py()), line)
        return values


def _refuse_mixed_units(name: str, numbers: NumberSurvey) -> None:
    """Money may leave out its sign. Beside 5%, a plain 5 could be 5% or 500%."""
    units = numbers.first_units
    seen = [units[unit] for unit in units if unit or "%" in units]
    if len(seen) > 1:
        (first, _), (second, line) = sorted(seen, key=lambda found: found[1])[:2]
        found = f"{quoted(name)} has both {quoted(first)} and {quoted(second)}"
        raise LineError(f"{found}. Write the column in one unit, or ignore it.", line)


def _describe_stray(name: str, text: str) -> str:
    cause, advice = not_a_number(text), "Correct the cell, or ignore the column."
    if (unit := _WITH_UNIT.fullmatch(text)) and unit[1].isalpha():
        cause = f"{quoted(text)} is not a number: remove the unit {quoted(unit[1])}."
    elif len(text) <= _LONGEST_EXAMINED and text.isprintable():
        advice = f"Correct the cell or, if it means missing, add --missing={shlex.quote(text)}."
    return f"in the numeric column {quoted(name)}, {cause} {advice}"
