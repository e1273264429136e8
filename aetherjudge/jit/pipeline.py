"""Numba's compiler, set up to build an entry and all the kernels that it reaches as one program.

Left alone, Numba optimises and exports every function separately. That takes minutes here, and LLVM may not
specialise what is exported, or change how it is called.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import llvmlite.binding as llvm
import numba
from llvmlite import ir as llvm_ir
from numba.core import caching, cgutils, codegen, compiler, compiler_machinery, ir, typed_passes, types
from numba.core.registry import cpu_target

from aetherjudge.jit.helpers import compiling_meanwhile

Inlining = Literal["alwaysinline", "noinline"] | None
"""None leaves the choice to LLVM."""
PRIVATE = "aetherjudge.private."
"""Begins the name of a global variable of which each entry has its own."""


def build_part(function: Callable[..., Any], signature: Any, inlining: Inlining) -> Any:
    """A kernel, compiled as far as an entry needs it."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    part = compiler.compile_extra(
        cpu_target.typing_context, cpu_target.target_context, function, signature.args, signature.return_type,
        flags, {}, pipeline_class=_KernelCompiler,
    )  # fmt: skip
    _return_in_registers(part, inlining)
    return part


def _return_in_registers(part: Any, inlining: Inlining) -> None:
    """Numba returns a value through memory. Wrap the kernel so that a call which is not inlined does not.

    Its name goes to a stub with Numba's convention. Stub and body are both inlined, which leaves `direct`.
    """
    name, described = part.fndesc.llvm_func_name, part.fndesc
    shape = cpu_target.target_context.call_conv.get_function_type(described.restype, described.argtypes)
    value_type = shape.args[0].pointee
    pair = llvm_ir.LiteralStructType([shape.return_type, value_type])
    compiled = part.library.get_function(name)
    compiled.name = f"{name}.body"
    compiled.add_function_attribute("alwaysinline")

    module = part.library.create_ir_module(name)
    body, stub = (llvm_ir.Function(module, shape, each) for each in (compiled.name, name))
    direct = llvm_ir.Function(module, llvm_ir.FunctionType(pair, shape.args[1:]), f"{name}.direct")
    stub.attributes.add("alwaysinline")
    if inlining:
        direct.attributes.add(inlining)

    builder = llvm_ir.IRBuilder(direct.append_basic_block())
    place = builder.alloca(value_type)
    status = builder.call(body, [place, *direct.args])
    builder.ret(cgutils.make_anonymous_struct(builder, [status, builder.load(place)]))

    builder = llvm_ir.IRBuilder(stub.append_basic_block())
    returned = builder.call(direct, stub.args[1:])
    builder.store(builder.extract_value(returned, 1), stub.args[0])
    builder.ret(builder.extract_value(returned, 0))
    part.library.add_ir_module(module)


def build_entry(function: Callable[..., Any], signature: Any, folder: Path, companions: Sequence[str]) -> Any:
    """A function that Python can call, from the cache in `folder` if it is there and whole.

    If it must be compiled, spare cores compile `companions` meanwhile.
    """
    users = numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}._ByContent"
    try:
        dispatcher = numba.njit(
            cache=True, _nrt=False, no_cfunc_wrapper=True, pipeline_class=_KernelCompiler
        )(function)
    finally:
        numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES = users
    # `compile` reads the cache too, but first imports all that Numba can compile: 0.7 s in each process.
    try:
        cached = dispatcher._cache._load_overload(signature, cpu_target.target_context)
    except Exception:  # A damaged pickle can raise anything.
        dispatcher._cache.flush()
        cached = None
    if cached:
        dispatcher.add_overload(cached)
    else:
        print(f"Compiling {function.__name__}, once for this version...", file=sys.stderr)
        with compiling_meanwhile(companions):
            dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


class _ByContent(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """The folder's name vouches for the sources, so neither their place nor their dates count."""

    def get_source_stamp(self) -> None:
        return None

    @classmethod
    def get_suitable_cache_subpath(cls, source: str) -> str:
        return Path(source).parent.name


class _KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        state = self.state
        kind = _Part if state.flags.no_compile else _Program
        state.library = kind(state.targetctx.codegen(), state.func_id.func_name)
        state.library.enable_object_caching()
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        passes.add_pass_after(_UnsignedIndices, typed_passes.NoPythonSupportedFeatureValidation)
        passes.finalize()
        return [passes]


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One kernel, which leaves linking, optimising and machine code to the entry."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Program(codegen.JITCodeLibrary):  # type: ignore[misc]
    """An entry, with a private copy of each kernel that it reaches."""

    _linking_libraries: list[Any]

    def finalize(self) -> None:
        self._exported = {function.name for function in self.get_defined_functions()}
        reached = list(dict.fromkeys(self._linking_libraries))
        # The list grows as it is read.
        for library in reached:
            if isinstance(library, _Part):
                self._final_module.link_in(library._final_module, preserve=True)
                reached += [each for each in dict.fromkeys(library._linking_libraries) if each not in reached]
        self._linking_libraries = [library for library in reached if not isinstance(library, _Part)]
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self.get_defined_functions():
            if function.name not in self._exported:
                function.linkage = "internal"
        for variable in self._final_module.global_variables:
            if variable.name.startswith(PRIVATE):
                variable.linkage = "internal"
        # Loops here run a few times each, so code that is ready for thousands only fills the caches.
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = options.loop_interleaving = False
        options.slp_vectorization = True
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """No kernel counts from the end of a list, so none pays for the test. Bounds checks refuse it."""

    _name = "aetherjudge_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            if isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem":
                items, index, *value = signature.args
                if isinstance(items, types.Array) and isinstance(index, types.Integer):
                    del state.calltypes[node]
                    state.calltypes[node] = signature.replace(args=(items, types.uintp, *value))
        return True
