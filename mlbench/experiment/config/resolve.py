"""A config as it will run: paths resolved, names checked, and the command line's word last."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
from pydantic import ByteSize

from mlbench.data.formats.parquet import is_parquet_folder
from mlbench.errors import InputError
from mlbench.experiment.config.document import Document, Place
from mlbench.experiment.config.memory import WORKER_SHARE, usable_memory
from mlbench.experiment.config.model import Config, Data
from mlbench.experiment.config.tasks import resolve_tasks
from mlbench.experiment.planning.sweeps import spread_lists
from mlbench.peers.registry import LIBRARY_NAMES, find_library
from mlbench.wording import suggestion

PUBLISHED = "published"


@dataclass(frozen=True)
class Overrides:
    """What the command line can change. None leaves the config's value."""

    only: tuple[str, ...] = ()
    libraries: tuple[str, ...] | None = None
    baseline: str | None = None
    threads: int | None = None
    repeats: int | None = None
    timeout: float | None = None
    seed: int | None = None
    data: str | None = None
    test: Path | None = None
    target: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    missing: tuple[str, ...] | None = None
    group: str | None = None
    copies: Any = None
    format: str | None = None
    metric: str | None = None
    budget: float | None = None
    task: str | None = None

    def data_of(self, train: Path) -> Data:
        """The `data` of a file, as these flags describe it."""
        for path in filter(None, [train, self.test]):
            if not os.path.exists(path):
                raise InputError("there is no such file.", path)
        for name in set(self.keep) & set(self.ignore):
            raise InputError(f"{name!r} is both kept and ignored. Choose one.")
        return Data(
            train=train,
            test=self.test,
            format=self.format or None,
            target=self.target or None,
            ignore=list(filter(None, self.ignore)),
            keep=list(filter(None, self.keep)),
            missing=None if self.missing is None else list(self.missing),
            group=self.group or None,
            copies=self.copies or "together",
        )


def resolve_config(document: Document, overrides: Overrides) -> Config:
    spread_lists(document)
    config = Config.from_document(document)
    config.name = config.name or document.path.stem
    for key in ("threads", "repeats", "timeout", "seed", "budget"):
        if getattr(overrides, key) is not None:
            setattr(config, key, getattr(overrides, key))
    for experiment in config.experiments:
        experiment.threads = [] if overrides.threads else experiment.threads
        experiment.rows = experiment.rows or config.rows
    swept = [count for experiment in config.experiments for count in experiment.threads]
    if all(experiment.threads for experiment in config.experiments):
        config.threads = max(swept)
    config.threads = config.threads or joblib.cpu_count()
    config.memory_limit = config.memory_limit or ByteSize(WORKER_SHARE * usable_memory())
    if config.published:
        config.published = _existing(config.published, document, ("published",))
    _resolve_libraries(config, document, overrides)
    _resolve_data(config, document, overrides)
    _name_experiments(config, document)
    resolve_tasks(config, document, overrides.task, overrides.metric)
    shared = [config.data] if config.data else config.datasets
    if "repeats" not in config.model_fields_set and any(data.folds for data in shared):
        config.repeats = 1
    return config


def _resolve_libraries(config: Config, document: Document, overrides: Overrides) -> None:
    lists: dict[Place, list[str]] = {(): config.libraries}
    lists |= {("experiments", at): one.libraries for at, one in enumerate(config.experiments)}
    for place, names in lists.items():
        for at, name in enumerate(names):
            try:
                _check_library(name, config)
            except InputError as error:
                raise document.error((*place, "libraries", at), str(error)) from error
    if overrides.libraries is not None:
        for name in overrides.libraries:
            _check_library(name, config)
        config.libraries = list(overrides.libraries)
        if PUBLISHED not in config.libraries:
            config.published = None
    for experiment in config.experiments:
        own = experiment.libraries if overrides.libraries is None else []
        experiment.libraries = _installable(own)
    own = [name for experiment in config.experiments for name in experiment.libraries]
    shared, config.libraries = _installable(config.libraries), _installable(config.libraries + own)
    for experiment in config.experiments:
        experiment.libraries = experiment.libraries or shared


def _installable(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name in LIBRARY_NAMES]


def _check_library(name: str, config: Config) -> None:
    if name != PUBLISHED:
        find_library(name)
    elif not config.published:
        raise InputError("the config names no published figures. Add `published: FILE` to it.")


def _resolve_data(config: Config, document: Document, overrides: Overrides) -> None:
    if overrides.data:
        replaced = config.data or next(iter(config.datasets), config.experiments[0].data)
        config.data, config.datasets = _other_data(overrides, replaced), []
        config.published = None  # its figures are for the config's own data
        for experiment in config.experiments:
            experiment.data = None
        return
    if overrides.test or overrides.target:
        raise InputError("--test and --target go with --data FILE.")
    if overrides.ignore or overrides.group or overrides.format or overrides.missing:
        flags = "--ignore, --missing, --group and --format"
        raise InputError(f"{flags} go with a data file, or --data FILE.")
    for data in filter(
        None, [config.data, *config.datasets, *(e.data for e in config.experiments)]
    ):
        data.copies = overrides.copies or data.copies
        data.keep = list(dict.fromkeys([*data.keep, *overrides.keep]))
        data.ignore = [name for name in data.ignore if name not in overrides.keep]
    for at, data in enumerate(config.datasets):
        _check_source(data, document, ("datasets", at))
    if config.data:
        _check_source(config.data, document, ("data",))
    for at, experiment in enumerate(config.experiments):
        if experiment.data:
            _check_source(experiment.data, document, ("experiments", at, "data"))


def _other_data(overrides: Overrides, replaced: Data | None) -> Data:
    from mlbench.data.named.registry import NAMES

    assert replaced
    assert overrides.data
    train, test = Path(overrides.data), overrides.test
    if overrides.data in NAMES and not train.is_file():
        if test or overrides.target or overrides.ignore or overrides.group:
            raise InputError(f"{overrides.data} has its own test rows and target.")
        data = Data(name=overrides.data, keep=list(overrides.keep))
        data.copies = overrides.copies or data.copies
    else:
        data = overrides.data_of(train)
        data.train, data.test = train.absolute(), test and test.absolute()
    data.dtype, data.folds = replaced.dtype, None if test else replaced.folds
    return data


def _check_source(data: Data, document: Document, place: Place) -> None:
    if data.name:
        from mlbench.data.named.registry import NAMES

        if data.name not in NAMES:
            advice = f"{suggestion(data.name, NAMES)} A file goes under `train`."
            raise document.error((*place, "name"), f"{data.name!r} is not a dataset. {advice}")
    if data.train:
        data.train = _existing(data.train, document, (*place, "train"))
    if data.test:
        data.test = _existing(data.test, document, (*place, "test"))
    if data.generate:
        from mlbench.experiment.prepare.reading import find_generator

        try:
            find_generator(data)
        except InputError as error:
            raise document.error((*place, "generate"), str(error)) from error


def _existing(path: Path, document: Document, place: Place) -> Path:
    try:
        found = document.path.absolute().parent / path.expanduser()
        if found.is_file() or is_parquet_folder(found):
            return found.parent.resolve() / found.name
    except (OSError, RuntimeError) as error:
        raise document.error(place, f"cannot open {str(path)!r:.200}: {error!s:.100}") from error
    nearby = (near.name for near in found.parent.glob("*"))
    advice = suggestion(found.name, nearby, "Paths are relative to this file.")
    raise document.error(place, f"there is no file {str(found)!r}. {advice}")


def _name_experiments(config: Config, document: Document) -> None:
    names: set[str] = set()
    for at, experiment in enumerate(config.experiments):
        experiment.name = experiment.name or f"Experiment {at + 1}"
        if experiment.name in names:
            message = f"there is already an experiment called {experiment.name!r}. Rename one."
            raise document.error(("experiments", at, "name"), message)
        names.add(experiment.name)
