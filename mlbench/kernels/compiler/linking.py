"""Compile each function's machine code as seldom as numba allows.

Left alone, numba optimises every function twice and turns it into machine code, and then does all
that again inside each of its callers. Here a helper stays plain LLVM until a kernel takes it in,
and a kernel that is too large to inline joins its caller only after that has been optimised.
"""

import gc
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_MOST_INLINED_BYTES = 12_000  # of bitcode
_RUNTIME = "nrt"


class _HelperLibrary(JITCodeLibrary):
    """It has no machine code, and so no address."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _KernelLibrary(JITCodeLibrary):
    _linking_libraries: list[Any]

    def finalize(self) -> None:
        needed = _callers_first(self._linking_libraries, {})
        self._late = [one for one in needed if _is_too_large_to_inline(one)]
        self._linking_libraries = [one for one in needed if one not in self._late]
        super().finalize()

    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        for library in self._late:
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)


def _callers_first(libraries: list[Any], done: dict[Any, None]) -> list[Any]:
    """With all that the helpers among them call. Linking takes only what is already called."""
    for library in libraries:
        if library not in done:
            if isinstance(library, _HelperLibrary):
                _callers_first(library._linking_libraries, done)
            done[library] = None
    return list(reversed(done))


def _is_too_large_to_inline(library: Any) -> bool:
    if isinstance(library, _HelperLibrary) or library.name == _RUNTIME:
        return False
    return len(library._get_module_for_linking().as_bitcode()) > _MOST_INLINED_BYTES


class KernelCompiler(Compiler):
    library_class: Any = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        # Compiling makes millions of objects, and searching them for cycles takes a fifth of it.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class HelperCompiler(KernelCompiler):
    library_class = _HelperLibrary
