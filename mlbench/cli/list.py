"""`mlbench list`: the algorithms, their parameters, and the libraries that offer each."""

import textwrap
from fnmatch import fnmatchcase
from typing import Annotated

from typer import Argument

from mlbench.cli.shared.output import page_width
from mlbench.errors import InputError

# The run sets these for every case.
_SET_BY_THE_RUN = ("random_state", "categorical_features")


def list_algorithms(
    pattern: Annotated[str, Argument(metavar="[GLOB]", help="Only these algorithms.")] = "*",
) -> None:
    """List the algorithms, with their parameters and libraries.

    \b
    mlbench list
    mlbench list 'svm.*'
    """
    from mlbench.algorithms.registry import ALGORITHMS
    from mlbench.experiment.config.shipped import shipped_configs
    from mlbench.experiment.planning.parameters import REQUIRED, signature_of
    from mlbench.peers.registry import LIBRARY_NAMES, find_library
    from mlbench.wording import suggestion

    names = [name for name in ALGORITHMS if fnmatchcase(name, pattern) or name.startswith(pattern)]
    if not names:
        raise InputError(f"{pattern!r} matches no algorithm. {suggestion(pattern, ALGORITHMS)}")
    libraries = [find_library(name) for name in LIBRARY_NAMES]
    indent = " " * 4
    wrapper = textwrap.TextWrapper(
        max(page_width(), 20), indent, indent + "  ", break_on_hyphens=False, break_long_words=False
    )
    for name in names:
        algorithm = ALGORITHMS[name]
        offers = {
            task: [one for one in LIBRARY_NAMES if find_library(one, task).offers(name, {})]
            for task in algorithm.classes
        }
        every = [one for one in LIBRARY_NAMES if any(one in some for some in offers.values())]
        print(f"{name}: {algorithm.title}  [{', '.join(every)}]")
        print(wrapper.fill(algorithm.description))
        for task, offering in offers.items():
            parameters = [
                key if default is REQUIRED else f"{key}={default}"
                for key, default in signature_of(name, task).defaults.items()
                if key not in _SET_BY_THE_RUN
            ]
            fewer = f" [{', '.join(offering)}]" * (offering != every)
            print(wrapper.fill(f"{task}{fewer}: {', '.join(parameters) or 'no parameters'}"))
    print("\nLibraries")
    for library in libraries:
        command = library.missing()
        state = f"not installed. To get it: {command}" if command else library.version()
        print(f"{indent}{library.name:8} {state}")
    print(f"\nShipped configs\n{wrapper.fill(', '.join(shipped_configs()))}")
