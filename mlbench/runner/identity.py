"""A case's identity: a hash of all that its figures depend on, apart from the machine."""

import functools

from mlbench.experiment.case import Case
from mlbench.peers.registry import find_library
from mlbench.results.record import CaseResult, Result
from mlbench.runner.code import code_hash, digest_of, modules_named
from mlbench.runner.environment import PACKAGES
from mlbench.runner.named_files import named_in_params, named_in_sources

# Names and numbers that shift when other cases are added.
_INCIDENTAL = {"dataset", "group", "notes"}


class Identities:
    def __init__(self, result: Result, import_paths: list[str]) -> None:
        self._result, self._folders = result, import_paths
        self._files = functools.cache(lambda modules: named_in_sources(modules, import_paths))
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
                self._files(modules_named(case)),
                named_in_params([case.params, case.grid], self._folders),
                self._version(case.library),
                environment.python,
                [environment.packages.get(name) for name in PACKAGES],
            ]
        )
