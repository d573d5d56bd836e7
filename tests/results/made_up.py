"""Results with chosen figures, so that statistics and reports are tested without a clock."""

from mlbench.experiment.config.model import Config
from mlbench.results.record import (
    CaseResult,
    ConfigRecord,
    DatasetRecord,
    Environment,
    Measurement,
    Result,
    Sample,
)


def case(label="knn.brute", library="mlbench", fit=(1.0,), predict=None, sample=None, **fields):
    defaults = {"dataset": "toy", "experiment": "Test", "algorithm": label, "status": "ok"}
    made = CaseResult(label=label, library=library, **defaults | {"params": {}} | fields)
    for repeat, seconds in enumerate(fit if made.status in ("ok", "partial") else ()):
        made.add(
            Measurement(
                fit_seconds=seconds,
                predict_seconds=predict[repeat] if predict else seconds / 10,
                sample=Sample(repeat=repeat, **{"error": 0.0309} | (sample or {})),
            )
        )
    return made


def result(*cases, baseline=None, published=None, **config):
    names = dict.fromkeys(one.experiment for one in cases)
    experiments = [{"name": name, "algorithms": "x", "baseline": baseline} for name in names]
    libraries = list(dict.fromkeys(one.library for one in cases))
    return Result(
        started="2026-01-01T00:00:00",
        config=ConfigRecord.of(
            Config(data="toy", experiments=experiments, libraries=libraries, **config)
        ),
        environment=Environment(
            host="h",
            platform="p",
            cpu="CPU",
            cores=2,
            memory_bytes=1,
            threads=2,
            python="3",
            packages={},
        ),
        datasets=[
            DatasetRecord(
                name="toy",
                sha256="0",
                train_rows=90,
                test_rows=10,
                columns=4,
                classes=2,
                dtype="float64",
            )
        ],
        published=published,
        cases=list(cases),
    )
