"""Compiling kernels: one signature each, read from the annotations, and a cache that cannot go stale."""

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin

import numba
from filelock import FileLock
from numba.core import types, typing
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import package_files
from aetherjudge.jit.cache import writable_cache
from aetherjudge.jit.pipeline import Inlining, build_entry, build_part
from aetherjudge.jit.records import dtype_of

Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL_CODE = (
    "jit", "search.mcts.tree", "search.mcts.generic",
    "aethermancer.combat", "aethermancer.engines", "aethermancer.speed.playouts",
)  # fmt: skip
"""The modules that hold kernels, their records and their constants."""
COMPANIONS = {
    "aetherjudge.aethermancer.combat.simulator:simulator": (
        "aetherjudge.aethermancer.engines.beam_search:beam_search",
        "aetherjudge.aethermancer.engines.score:score_terms",
        "aetherjudge.aethermancer.engines.mcts:mcts_search",
        "aetherjudge.aethermancer.engines.value.network:value_of",
    )
}
"""For an entry that runs first, those that tend to follow, likeliest first. They are compiled beside it."""
_SCALARS: dict[object, Any] = {int: types.int64, bool: types.boolean, float: types.float64, None: types.none}


def kernel(function: Function) -> Function:
    """Let other kernels call this function. From Python, go through an `entry`."""
    return _link(function, None)


def kernel_apart(function: Function) -> Function:
    """A kernel that is never inlined: the long way round, which would weigh down its caller's short one."""
    return _link(function, "noinline")


def kernel_inline(function: Function) -> Function:
    """A kernel that is always inlined: too long for LLVM to choose that, but called very often."""
    return _link(function, "alwaysinline")


def _link(function: Function, inlining: Inlining) -> Function:
    declared = functools.cache(lambda: _signature(function))
    compiled = functools.cache(lambda: build_part(function, declared(), inlining))

    def infer(_: Any) -> Any:
        def typer(*_arguments: Any, **_named: Any) -> Any:
            return declared()

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        return typer

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.add_linking_libs([compiled().library])
        return context.call_internal(builder, compiled().fndesc, signature, arguments)

    type_callable(function)(infer)
    lower_builtin(function, types.VarArg(types.Any))(lower)
    return function


def entry(function: Function) -> Function:
    """A kernel that Python calls. Its first call loads it from the cache, or compiles it and says so."""

    @functools.cache
    def load() -> Any:
        if numba.config.DISABLE_JIT:
            raise InputError("NUMBA_DISABLE_JIT is set, and uncompiled kernels give wrong results; unset it")
        folder, name = cache_folder(), f"{function.__module__}:{function.__name__}"
        with FileLock(folder / f"{function.__module__}.{function.__name__}.lock"):
            return build_entry(function, _signature(function), folder, COMPANIONS.get(name, ()))

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return load()(*arguments)

    call.load = load  # type: ignore[attr-defined]
    return cast(Function, call)


def prepare(*entries: Callable[..., Any]) -> None:
    """Compile or load now, so that no worker does it twice and no timed decision pays for it."""
    for each in entries:
        each.load()  # type: ignore[attr-defined]


@functools.cache
def cache_folder() -> Path:
    """Named after all kernel sources, as Numba misses edits in other files. Equal clones share one.

    Each CPU and Python has its own. Numba would number two CPUs' files in one index, which it writes first,
    so a run that was killed could leave one CPU with the other's code.
    """
    machine = cpu_target.target_context.codegen().magic_tuple(), sys.implementation.cache_tag
    sources = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK} {machine}".encode())
    for path in package_files(*KERNEL_CODE):
        sources.update(path.read_bytes() if path.suffix == ".py" else b"")
    return writable_cache(f"kernels-{sources.hexdigest()[:16]}")


def _signature(function: Callable[..., Any]) -> Any:
    *arguments, result = (_numba_type(each) for each in function.__annotations__.values())
    return typing.signature(result, *arguments)


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if get_origin(annotation) is list:
        return numba.from_dtype(dtype_of(get_args(annotation)[0]))[::1]
    return numba.from_dtype(dtype_of(annotation))
