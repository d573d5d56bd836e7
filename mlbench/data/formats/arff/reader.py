"""Stream an ARFF file."""

from collections.abc import Iterator

import numpy as np

from mlbench.data.formats.arff import scan
from mlbench.data.formats.arff.faults import describe_fault
from mlbench.data.formats.arff.header import read_header
from mlbench.data.formats.arff.labels import index_labels
from mlbench.data.formats.lines import NOT_UTF8, ChunkBuffers, LineError, Lines
from mlbench.data.reader import Block, Hints, Reader, csr_view
from mlbench.data.streams.source import Source
from mlbench.errors import InputError
from mlbench.wording import quoted


class ArffReader(Reader):
    format = "arff"

    def __init__(self, source: Source, hints: Hints) -> None:
        self._source, self._ignore = source, hints.ignore
        self._unread: Lines | None = Lines(source)
        self._header = read_header(self._unread, hints.ignore)
        columns = self._header.columns
        self.name = self._header.relation or source.plain_name.stem
        self.attributes, self.target = tuple(columns[:-1]), columns[-1]
        self._labels = index_labels(columns)
        self._kinds = np.array([scan.KINDS.index(column.kind) for column in columns], np.uint8)
        positions = np.arange(len(columns))
        run_ends = np.append(np.flatnonzero(self._kinds), len(columns) - 1)
        self._numeric_runs = run_ends[np.searchsorted(run_ends, positions)] - positions
        self._has_text = any(column.kind in ("string", "date") for column in columns)
        self._without_labels = [
            at
            for at, column in enumerate(columns)
            if column.kind == "nominal" and not column.values
        ]

    def blocks(self) -> Iterator[Block]:
        return self._data_lines().parsed(self._parse)

    def row_lines(self) -> Iterator[int]:
        return self._data_lines().content_lines(b"%")

    def _data_lines(self) -> Lines:
        lines, self._unread = self._unread, None
        if lines is None:
            lines = Lines(self._source)
            read_header(lines, self._ignore)
        return lines

    def _parse(self, text: np.ndarray, scratch: ChunkBuffers) -> tuple[Block, int]:
        most = len(text) // 2 + 2
        texts_size = 4 * most * self._has_text
        out = scan.ArffBuffers(
            values=scratch.array("values", most, np.float64),
            indices=scratch.array("indices", most, np.int32),
            starts=scratch.array("starts", most, np.int32),
            targets=scratch.array("targets", most, np.float64),
            weights=scratch.array("weights", most, np.float64),
            words=scratch.array("words", len(text) + 1, np.uint8),
            texts=scratch.array("texts", texts_size, np.int32)[:texts_size].reshape(-1, 4),
        )
        for as_csr in (False, True):
            status, at, column, rows, lines, texts, weighted = scan.scan_rows(
                text, self._kinds, self._numeric_runs, self._labels, out, as_csr, scratch.work
            )
            if status != scan.SPARSE_ROW:
                break
        strings = self._decode_texts(out, texts)
        if status != scan.DONE:
            raise LineError(describe_fault(status, text, at, column, self._header.columns), lines)
        width = len(self.attributes)
        if as_csr:
            X = csr_view(out.values, out.indices, out.starts[: rows + 1], width)
            self._refuse_omitted(X.indices, out.targets[:rows])
        else:
            X = out.values[: rows * width].reshape(rows, width)
        weights = out.weights[:rows] if weighted else None
        return Block(X, out.targets[:rows], weights, strings=strings), lines

    def _decode_texts(self, out: scan.ArffBuffers, count: int) -> list[str]:
        """The chunk's strings. Its dates are put in their cells, as seconds."""
        strings, start = [""], 0
        words = out.words[: out.texts[count - 1, 0] if count else 0].tobytes()
        for stop, column, line, place in out.texts[:count].tolist():
            try:
                strings.append(words[start:stop].decode())
            except UnicodeDecodeError:
                raise LineError(NOT_UTF8, line) from None
            start = stop
            if pattern := self._header.patterns.get(column):
                cells = out.targets if column == len(self.attributes) else out.values
                try:
                    cells[place] = pattern.seconds(strings[-1])
                except ValueError:
                    name, form = self._header.columns[column].name, quoted(pattern.pattern)
                    message = f"in {quoted(name)}, {quoted(strings[-1])} is not a date like {form}."
                    raise LineError(message, line) from None
        return strings

    def _refuse_omitted(self, indices: np.ndarray, targets: np.ndarray) -> None:
        """An omitted cell stands for the first label, which `{}` does not have."""
        for column in self._without_labels:
            given = np.isnan(targets) if column == len(self.attributes) else indices == column
            if given.sum() < len(targets):
                name = self._header.columns[column].name
                message = f"{quoted(name)} has no labels, so a sparse row must give ? for it."
                raise InputError(message, self._source.name, self._header.lines[name])
