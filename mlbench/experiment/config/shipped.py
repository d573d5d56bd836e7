"""The configs that come with mlbench: inside the package in a wheel, beside it in a checkout."""

import os
import re
import shlex
from pathlib import Path

from mlbench.data.formats.parquet import is_parquet_folder
from mlbench.errors import InputError
from mlbench.experiment.config.document import MAX_BYTES
from mlbench.wording import suggestion

_PACKAGE = Path(__file__).parents[2]
_DATA_ENDINGS = {".arff", ".svm", ".libsvm", ".csv", ".tsv", ".parquet", ".mlb"}
_CONFIG_ENDINGS = (".yaml", ".yml")
_CONFIG_KEY = re.compile(rb'^experiments *:|"experiments" *:', re.MULTILINE)


def shipped_configs() -> dict[str, Path]:
    root = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
    return {path.stem: path for path in sorted((root / "configs").glob("*.yaml"))}


def _is_named_like_data(path: Path) -> bool:
    endings = [ending.lower() for ending in path.suffixes]
    return bool(_DATA_ENDINGS.intersection(endings)) and endings[-1] not in _CONFIG_ENDINGS


def is_data_file(name: str) -> bool:
    """By its ending or else, as data files often have none, by not holding a config's keys."""
    path = Path(name)
    if _is_named_like_data(path) or (is_parquet_folder(path) and name not in shipped_configs()):
        return True
    if path.suffix.lower() in _CONFIG_ENDINGS or not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            return not _CONFIG_KEY.search(file.read(MAX_BYTES))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}.", path) from error


def find_config(name: str) -> Path:
    """The file called `name`, or else the shipped config."""
    path, shipped = Path(name), shipped_configs()
    if _is_named_like_data(path):
        advice = f"To make one: mlbench run {shlex.quote(name)} --save-config FILE.yaml --dry-run"
        raise InputError(f"this is named like data, not like a config. {advice}", name)
    if os.path.exists(path) and not path.is_dir():
        return path
    if name in shipped:
        return shipped[name]
    advice = suggestion(path.stem, shipped)
    raise InputError(f"there is no such file, nor a shipped config of that name. {advice}", name)
