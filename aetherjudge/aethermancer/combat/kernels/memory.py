"""Copying, clearing and comparing whole records, and reading one by offset.

Numba assigns a record byte by byte, which is slow to compile and to run; these use the C library's routines.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from aetherjudge.jit.records import Record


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


def _byte_at(_: Any, record: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        start = builder.bitcast(arguments[0], cgutils.voidptr_t)
        return builder.sext(builder.load(builder.gep(start, [arguments[1]])), cgutils.intp_t)

    return types.intp(record, types.intp), emit


byte_at: Callable[[Record, int], int] = intrinsic(_byte_at)
"""The I8 field at an offset: a choice between fields that needs no branch."""
copy: Callable[[Record, Record], None] = intrinsic(_copy)
clear: Callable[[Record], None] = intrinsic(_clear)
equal: Callable[[Record, Record], bool] = intrinsic(_equal)
