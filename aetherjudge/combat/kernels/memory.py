"""Copying, clearing and comparing whole records, and sets of units as bits.

Numba assigns a record byte by byte, which is slow to compile and to run; these use the C library's routines.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic

from aetherjudge.combat.jit import kernel
from aetherjudge.combat.records import Record


def _copy(_: Any, destination: Any, source: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, pointers: Any) -> Any:
        cgutils.raw_memcpy(builder, *pointers, context.get_constant(types.intp, source.size), 1)
        return context.get_dummy_value()

    return (types.none(destination, source), emit) if destination == source else None


def _clear(_: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, pointers: Any) -> Any:
        cgutils.memset(builder, pointers[0], context.get_constant(types.intp, record.size), 0)
        return context.get_dummy_value()

    return types.none(record), emit


def _equal(_: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, pointers: Any) -> Any:
        shape = ir.FunctionType(cgutils.int32_t, [cgutils.voidptr_t, cgutils.voidptr_t, cgutils.intp_t])
        memcmp = cgutils.get_or_insert_function(builder.module, shape, "memcmp")
        both = [builder.bitcast(pointer, cgutils.voidptr_t) for pointer in pointers]
        order = builder.call(memcmp, [*both, context.get_constant(types.intp, first.size)])
        return cgutils.is_null(builder, order)

    return (types.boolean(first, second), emit) if first == second else None


copy: Callable[[Record, Record], None] = intrinsic(_copy)
clear: Callable[[Record], None] = intrinsic(_clear)
equal: Callable[[Record, Record], bool] = intrinsic(_equal)
lowest_bit: Callable[[int], int] = trailing_zeros
_zeros_above: Callable[[int], int] = leading_zeros


@kernel
def has(bits: int, index: int) -> bool:
    return index >= 0 and bits >> index & 1 == 1


@kernel
def only(index: int) -> int:
    """The set of one index; empty for nobody."""
    return 1 << index if index >= 0 else 0


@kernel
def first(bits: int) -> int:
    return lowest_bit(bits) if bits else -1


@kernel
def highest_bit(bits: int) -> int:
    return 63 - _zeros_above(bits)


@kernel
def size(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@kernel
def nth(bits: int, n: int) -> int:
    for _ in range(n):
        bits &= bits - 1
    return first(bits)
