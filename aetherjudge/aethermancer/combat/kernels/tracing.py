"""Whether this entry keeps logs and follows tapes. In one that never does, the code for both is left out."""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from aetherjudge.jit.pipeline import PRIVATE

_NAME = f"{PRIVATE}tracing"


def _switch(module: Any) -> Any:
    """Starts off. LLVM takes a variable that nothing writes for a constant."""
    if _NAME not in module.globals:
        variable = cgutils.add_global_variable(module, cgutils.bool_t, _NAME)
        variable.linkage, variable.initializer = "linkonce", cgutils.false_bit
    return module.globals[_NAME]


def _allow(_: Any) -> Any:
    def emit(context: Any, builder: Any, *_: Any) -> Any:
        builder.store(cgutils.true_bit, _switch(builder.module))
        return context.get_dummy_value()

    return types.none(), emit


def _allowed(_: Any) -> Any:
    return types.boolean(), lambda context, builder, *_: builder.load(_switch(builder.module))


allow_tracing: Callable[[], None] = intrinsic(_allow)
"""An entry must call this for `Sim.logging` and `Sim.taping` to count."""
can_trace: Callable[[], bool] = intrinsic(_allowed)
