"""A disk cache of compiled kernels that cannot go stale.

numba's own cache watches only the file that defines a kernel, so an edit to a helper in another
file leaves its callers running old code, and it ignores flags such as bounds checking. Here an
entry's name is a hash of the kernel's module, every mlbench module that it imports, the compiler
and the CPU. Entries are written atomically and checksummed, so processes can share them.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from mlbench.imports import imported_names
from mlbench.kernels import cpu
from mlbench.kernels.compiler.linking import rebuilt, taken_apart

_SOURCE_ROOT = Path(__file__).parents[3]
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_directory() -> Path:
    """Where compiled kernels are kept. Entries are pickles, so the default is the user's own."""
    home = os.environ.get("MLBENCH_CACHE_DIR") or platformdirs.user_cache_dir("mlbench")
    return Path(home) / "kernels"


@functools.cache
def _read_module(module: str) -> tuple[bytes, set[str]]:
    """A module's source, and the mlbench names that importing it reaches, such as its package."""
    place, package = _SOURCE_ROOT / module.replace(".", "/"), module.rpartition(".")[0]
    for path, home in ((place / "__init__.py", module), (place.with_suffix(".py"), package)):
        if path.is_file():
            names = imported_names(source := path.read_bytes(), home) | {package}
            return source, {name for name in names if name.partition(".")[0] == "mlbench"}
    return b"", {package or module}


@functools.cache
def source_digest(module: str) -> str:
    """A hash of `module` and of all that it imports from mlbench, however indirectly."""
    seen, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            pending += _read_module(name)[1]
    sources = b"\0".join(_read_module(name)[0] for name in sorted(seen))
    return hashlib.sha256(sources).hexdigest()


def entry_path(name: str, source: str, *details: Any) -> Path:
    """Where to keep what was compiled from a `source_digest`, by this compiler for this CPU."""
    options = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    versions = numba.__version__, llvmlite.__version__, sys.version
    key = source, details, cpu.FEATURES, options, versions
    return cache_directory() / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"


class KernelCache(caching.NullCache):
    """One kernel's entries. If the folder cannot be written, each process compiles for itself."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        # Taken at import: a file edited later must not lend its name to the code now loaded.
        self._source = source_digest(function.__module__)

    def _path(self, signature: Any, codegen: Any) -> Path:
        return entry_path(self._name, self._source, [*map(str, signature)], codegen.magic_tuple())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # `refresh` would also import all that numba needs to compile, in a quarter of a second.
        rtsys.initialize(target_context)
        try:
            entry = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(payload).digest():
            return None
        return rebuilt(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            return
        payload = serialize.dumps(taken_apart(cres))
        path = self._path(sig, cres.codegen)
        with contextlib.suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as scratch:
                scratch.write(hashlib.sha256(payload).digest() + payload)
            os.replace(scratch.name, path)
