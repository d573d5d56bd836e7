"""What reports call a row, a library and an experiment. The labels in a result stay as they are."""

import re
from collections import defaultdict

from mlbench.algorithms.registry import ALGORITHMS, space_of
from mlbench.experiment.planning.case import Case
from mlbench.experiment.search.grids import describe_setting
from mlbench.peers.registry import find_library
from mlbench.results.record import CaseResult, Result
from mlbench.wording import counted


def row_title(case: Case) -> str:
    """The label, with algorithms by their titles: `svm.smo none` is "RBF SVM, no cache"."""
    label = case.setting_of or case.label
    for key in case.grid or case.setting or ():  # its values, `C=1+10`, would read as a sum
        label = re.sub(rf"(?<!\S){re.escape(key)}=\S+\+\S+", "tuned " + key, label)
    name, _, rest = label.partition(" ")
    if (algorithm := ALGORITHMS.get(name.removesuffix(","))) is None:
        return label
    keys = {value: key for key, value in case.params.items() if isinstance(value, str)}

    def spelled(word: str) -> str:
        if word in keys:
            return f"{'no' if word == 'none' else word} {keys[word].replace('_', ' ')}"
        return ALGORITHMS[word].title if word in ALGORITHMS else word

    return ", ".join(filter(None, [algorithm.title, " ".join(map(spelled, rest.split()))]))


def _family_title(case: Case) -> str:
    """Among tuned rows it is the family that matters, and not which variant stands for it."""
    return space_of(case.algorithm).title if case.tune and case.label == case.algorithm else ""


def library_title(case: Case) -> str:
    """For a class that was named by its import path, its package."""
    if case.library != "import":
        return find_library(case.library).title
    package = re.split("[.:]", case.algorithm)[0]
    return find_library(package).title if package == "sklearn" else package


def case_title(case: Case) -> str:
    is_peer = case.library not in ("mlbench", "import")
    return f"{row_title(case)} in {library_title(case)}" if is_peer else row_title(case)


def is_numbered(experiment: str) -> bool:
    """Whether this is the name that a result gives to an experiment that has none."""
    return bool(re.fullmatch(r"Experiment \d+", experiment))


def given_name(case: Case) -> str:
    """Its experiment's name, or nothing if the config gives none."""
    name = case.configured_experiment
    return "" if is_numbered(name) else name


def sweep_words(case: Case, has_several_datasets: bool) -> list[str]:
    words = [case.dataset] * has_several_datasets
    words += [counted(case.rows, "row")] if case.rows else []
    return words + ([counted(case.threads, "thread")] if case.threads else [])


class Names:
    """Titles within one result. An experiment with no name goes by what sets it apart."""

    def __init__(self, result: Result) -> None:
        self._has_several_datasets = len(result.datasets) > 1
        self._uses: dict[str, set[tuple[str, str]]] = defaultdict(set)
        settings: dict[str, list[set[str]]] = defaultdict(list)
        self._families: dict[str, set[str]] = defaultdict(set)
        for case in result.rows:
            self._uses[row_title(case)].add((case.configured_experiment, case.label))
            if family := _family_title(case):
                self._families[family].add(row_title(case))
            if not given_name(case):
                own = case.params | {"scale": case.scale}
                settings[case.configured_experiment].append(
                    {describe_setting({key: value}) for key, value in own.items()}
                )
        shared = {name: set.intersection(*rows) for name, rows in settings.items()}
        usual = set.intersection(*shared.values()) if shared else set()
        self._unnamed = {name: " ".join(sorted(own - usual)) for name, own in shared.items()}

    def experiment(self, case: CaseResult) -> str:
        return given_name(case) or self._unnamed[case.configured_experiment]

    def group(self, case: CaseResult) -> str:
        """Its experiment, and its place in any sweep."""
        words = [self.experiment(case), *sweep_words(case, self._has_several_datasets)]
        return ", ".join(filter(None, words))

    def row(self, case: CaseResult) -> str:
        """With its experiment, where the title alone would be ambiguous."""
        title, experiment = row_title(case), self.experiment(case)
        if (
            self._families.get(family := _family_title(case)) == {title}
            and len(self._uses[title]) == 1
        ):
            return family
        return f"{title} ({experiment})" if len(self._uses[title]) > 1 and experiment else title
