"""A case's identity: a hash of all that its figures depend on, apart from the machine."""

import functools

from mlbench.experiment.planning.case import Case
from mlbench.peers.registry import find_library
from mlbench.results.record import CaseResult, Result
from mlbench.runner.provenance.code import code_hash, digest_of, hash_file, modules_named
from mlbench.runner.provenance.environment import PACKAGES
from mlbench.runner.provenance.named_files import NamedFiles

# These shift when other cases are added, or only say how it is shown.
_INCIDENTAL = {"dataset", "group", "notes", "against"}


class Identities:
    def __init__(self, result: Result, import_paths: list[str]) -> None:
        self._result, self._files = result, NamedFiles(import_paths)
        self._file_hash = functools.cache(hash_file)
        self._code_hash = functools.cache(code_hash)
        self._version = functools.cache(lambda library: find_library(library).version())

    def code_hash(self, case: Case) -> str:
        return self._code_hash(modules_named(case))

    def of(self, case: CaseResult) -> str:
        result, environment = self._result, self._result.environment
        return digest_of(
            [
                case.model_dump(mode="json", include=Case.model_fields.keys() - _INCIDENTAL),
                [dataset.sha256 for dataset in result.datasets if dataset.name == case.dataset],
                result.config.seed,
                case.threads or environment.threads,
                self.code_hash(case),
                sorted((file.name, self._file_hash(file)) for file in self._files.of(case)),
                self._version(case.library),
                environment.python,
                [environment.packages.get(name) for name in PACKAGES],
            ]
        )
