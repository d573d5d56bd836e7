"""Result files: written whole or not at all, and never over an earlier run by default."""

import contextlib
import itertools
import json
import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from mlbench.errors import InputError
from mlbench.results.integrity import find_damage
from mlbench.results.record import Result

DEFAULT_FOLDER = Path("results")


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot save the result: {error.strerror}. Choose a place with --out.", path)


def save(result: Result, path: Path) -> None:
    from mlbench.data.streams.atomic import atomic_write

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(result.model_dump_json(indent=1).encode())
    except OSError as error:
        raise _unwritable(path, error) from error


def _stem(name: str | None) -> str:
    return re.sub(r"[^\w-]+", "-", name or "").strip("-")[:50] or "run"


def save_as_new(result: Result, folder: Path = DEFAULT_FOLDER) -> Path:
    return save_beside(
        result, folder, f"{_stem(result.config.name)}-{datetime.now():%Y%m%d-%H%M%S}"
    )


def save_beside(result: Result, folder: Path, stem: str) -> Path:
    """Save under a name that no other run has, not even one that starts in the same second."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for copy in itertools.count(1):
            path = folder / (f"{stem}.json" if copy == 1 else f"{stem}-{copy}.json")
            # Claiming the name itself would leave an empty result if the run were killed now.
            claim = folder / f".{path.name}.claim"
            try:
                claim.touch(exist_ok=False)
            except FileExistsError:
                continue
            try:
                if not path.exists():
                    save(result, path)
                    break
            finally:
                claim.unlink()
    except OSError as error:
        raise _unwritable(folder, error) from error
    return path


def saved_runs(name: str | None, folder: Path = DEFAULT_FOLDER) -> Iterator[tuple[Path, Result]]:
    """What `save_as_new` made for configs of this name and still opens, the newest first."""
    pattern = re.compile(rf"{re.escape(_stem(name))}-(\d{{8}}-\d{{6}})(?:-(\d+))?\.json")
    named = filter(None, (pattern.fullmatch(path.name) for path in folder.glob("*.json")))
    for found in sorted(named, key=lambda found: (found[1], int(found[2] or 1)), reverse=True):
        with contextlib.suppress(InputError):
            yield folder / found[0], load(folder / found[0])


def load_replaceable(path: Path) -> Result | None:
    """The result that saving to `path` would replace. Any other content is refused."""
    if not os.path.isfile(path) or not path.stat().st_size:
        return None
    try:
        return load(path)
    except InputError as error:
        message = "it exists, and does not open as a result. Give --out another name."
        raise InputError(message, path) from error


def load(path: Path) -> Result:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}.", path) from error
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise InputError("this is not a result file: it is not JSON.", path, line) from error
    if not isinstance(content, dict) or "format" not in content:
        raise InputError("this is not a result file. `mlbench run` writes them.", path)
    if content["format"] != 1:
        raise InputError(f"this mlbench reads format 1, not {content['format']!r:.20}.", path)
    try:
        result = Result.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"the result is damaged at {place}: {first['msg']}.", path) from error
    for place, why in find_damage(result):
        raise InputError(f"the result is damaged at {place}: {why}.", path)
    return result
