"""Keep each sample's predictions on disk until the run ends, since only then is it known which
samples stand behind a score."""

import os
import tempfile
from collections.abc import Iterator

from mlbench.data.prepared import Origin
from mlbench.errors import InputError
from mlbench.experiment.planning.case import Key
from mlbench.results.record import CaseResult, Result, Sample
from mlbench.runner.child.predicted import Predicted
from mlbench.runner.protocol import Reply

_SCORE_DIGITS = 9  # threads may add up probabilities in any order


class Spool:
    """`origins` are by dataset name. A sample that is taken again replaces the earlier one."""

    def __init__(self) -> None:
        self.origins: dict[str, Origin] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
        self._places: dict[tuple[Key, int, int | None], tuple[int, int]] = {}

    def close(self) -> None:
        self._file.close()

    def add(self, case: CaseResult, reply: Reply) -> None:
        if not (reply.predictions and reply.measurement):
            return
        sample, start = reply.measurement.sample, self._file.seek(0, os.SEEK_END)
        try:
            size = self._file.write(reply.predictions.encode())
            self._file.flush()
        except OSError as error:
            advice = "Set TMPDIR to a folder with room for them."
            raise InputError(f"cannot store the predictions: {error}. {advice}") from error
        self._places[case.key, sample.repeat, sample.fold] = start, size

    def scored(self, result: Result) -> Iterator[tuple[CaseResult, Sample, Predicted]]:
        for case in result.rows:
            for sample in _behind_score(case) if case.measured else ():
                if place := self._places.get((case.key, sample.repeat, sample.fold)):
                    self._file.seek(place[0])
                    yield case, sample, Predicted.unpack(self._file.read(place[1]))


def _behind_score(case: CaseResult) -> list[Sample]:
    """Repeats of one split are only for timing, unless the model ignores its seed. Then the score
    is the mean of their different answers."""
    samples, metric = case.whole_repeats, case.metric_entry
    answers = {
        (one.mistakes, one.answer, round(one.loss_by(metric) or 0, _SCORE_DIGITS))
        for one in samples
    }
    return samples if case.folds or len(answers) > 1 else samples[:1]
