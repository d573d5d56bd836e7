"""Every library that can be a column of the table, by name."""

import pkgutil

from mlbench.errors import InputError
from mlbench.peers.library import Library
from mlbench.wording import suggestion

_ADAPTERS = {
    "mlbench": "ours:Mlbench",
    "sklearn": "scikit_learn.adapter:ScikitLearn",
    "onedal": "onedal:OneDal",
    "faiss": "faiss.adapter:Faiss",
    "pykdtree": "kd_trees.adapter:Pykdtree",
    "scipy": "kd_trees.adapter:Scipy",
    "lightgbm": "boosting.adapter:LightGbm",
    "xgboost": "boosting.adapter:XgBoost",
    "catboost": "boosting.adapter:CatBoost",
    "weka": "weka.adapter:Weka",
    "import": "imported:Imported",
}

# "import" is not asked for by name: it runs the algorithms that are written as import paths.
LIBRARY_NAMES = tuple(name for name in _ADAPTERS if name != "import")

_PACKAGE_NAMES = {"scikit-learn": "sklearn", "sklearnex": "onedal", "faiss-cpu": "faiss"}


def find_library(name: str, task: str | None = None) -> Library:
    if name not in _ADAPTERS:
        advice = suggestion(_PACKAGE_NAMES.get(name.lower(), name), LIBRARY_NAMES)
        raise InputError(f"{name!r} is not a library. {advice}")
    return pkgutil.resolve_name(f"{__package__}.{_ADAPTERS[name]}")(task)
