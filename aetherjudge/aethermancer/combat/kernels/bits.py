"""Sets of units, skills or elements, as the bits of one integer."""

from collections.abc import Callable, Iterable
from typing import Any

from numba.core import cgutils, imputils, types
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic, lower_builtin, models, register_model

from aetherjudge.jit.kernels import kernel


class _Members(types.SimpleIteratorType):  # type: ignore[misc]
    """A pointer to the bits that a loop has yet to visit."""

    def __init__(self) -> None:
        super().__init__("members", types.int64)


register_model(_Members)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, cgutils.intp_t.as_pointer())
)


def _each_of(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Members()(types.int64), emit


@lower_builtin("iternext", _Members)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next_member(context: Any, builder: Any, _: Any, arguments: Any, result: Any) -> None:
    bits = builder.load(arguments[0])
    result.set_valid(cgutils.is_not_null(builder, bits))
    result.yield_(builder.cttz(bits, cgutils.false_bit))
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), arguments[0])


def _size(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, arguments: builder.ctpop(arguments[0])


each_of: Callable[[int], Iterable[int]] = intrinsic(_each_of)
"""The members of a set, lowest first. A loop over every slot would guess wrong at each test."""
size: Callable[[int], int] = intrinsic(_size)
_lowest_bit: Callable[[int], int] = trailing_zeros
_zeros_above: Callable[[int], int] = leading_zeros


@kernel
def has(bits: int, index: int) -> bool:
    """False for nobody: an index of -1 reads the sign bit, which no set uses."""
    return bits >> (index & 63) & 1 == 1


@kernel
def only(index: int) -> int:
    """The set of one index; empty for nobody."""
    return 1 << index if index >= 0 else 0


@kernel
def first(bits: int) -> int:
    return _lowest_bit(bits) if bits else -1


@kernel
def highest_bit(bits: int) -> int:
    return 63 - _zeros_above(bits)


@kernel
def nth(bits: int, n: int) -> int:
    for _ in range(n):
        bits &= bits - 1
    return first(bits)
