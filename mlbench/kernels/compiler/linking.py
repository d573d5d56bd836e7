"""Compile each function's machine code as seldom as numba allows.

Left alone, numba optimises every function twice and turns it into machine code, and then does all
that again inside each of its callers. Here a helper stays plain LLVM until a kernel takes it in,
and a kernel that is too large to inline is called where it already lies.
"""

import functools
import gc
import itertools
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult

_MOST_INLINED_INSTRUCTIONS = 300
_PYTHON_WRAPPER = "wrapper"  # numba's name for the module that unpacks Python's arguments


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
    """`callees` is the machine code that must be loaded before this one's own `machine_code`."""

    _linking_libraries: list[Any]

    def add_ir_module(self, module: Any) -> None:
        if module.name == _PYTHON_WRAPPER:  # it is long, and has no loops to gain from
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if module.name != _PYTHON_WRAPPER and not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def finalize(self) -> None:
        needed = _callers_first(self._linking_libraries, {})
        kernels = [one for one in needed if hasattr(one, "machine_code")]
        large = [one for one in kernels if _is_too_large_to_inline(one)]
        codes = [code for one in kernels for code in one.callees]
        self.callees = list(dict.fromkeys(codes + [one.machine_code for one in large]))
        self._dynamic_globals += [name for one in large for name in one._dynamic_globals]
        self._linking_libraries = [one for one in needed if one not in large]
        super().finalize()
        self.machine_code = self._get_compiled_object()

    def _verify_declare_only_symbols(self) -> None:
        """Those of `callees` are resolved by the engine."""


def taken_apart(result: CompileResult) -> tuple[Any, ...]:
    """What `rebuilt` needs, as plain values."""
    return result.library.callees, result.library.machine_code, result._reduce()


def rebuilt(context: Any, callees: list[bytes], own: bytes, reduced: Any) -> CompileResult:
    for code in callees:
        _load(context.codegen(), code)
    result = CompileResult._rebuild(context, *reduced)
    result.library.callees, result.library.machine_code = callees, own
    return result


@functools.cache
def _load(codegen: Any, machine_code: bytes) -> None:
    codegen._engine._ee.add_object_file(binding.ObjectFileRef.from_data(machine_code))


def _callers_first(libraries: list[Any], done: dict[Any, None]) -> list[Any]:
    """With all that the helpers among them call. Linking takes only what is already called."""
    for library in libraries:
        if library not in done:
            if isinstance(library, _HelperLibrary):
                _callers_first(library._linking_libraries, done)
            done[library] = None
    return list(reversed(done))


def _is_too_large_to_inline(library: Any) -> bool:
    functions = library._get_module_for_linking().functions
    own = (one for one in functions if one.name.startswith("_ZN") and "cpython" not in one.name)
    instructions = (step for one in own for block in one.blocks for step in block.instructions)
    return any(True for _ in itertools.islice(instructions, _MOST_INLINED_INSTRUCTIONS, None))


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
