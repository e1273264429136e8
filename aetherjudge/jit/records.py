"""Fixed-size records, declared as annotated classes.

The classes are never instantiated: they tell mypy the fields, and `dtype_of` derives the NumPy layout.
"""

import functools
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

I8 = Annotated[int, np.int8]
I16 = Annotated[int, np.int16]
I32 = Annotated[int, np.int32]
I64 = Annotated[int, np.int64]


class Record:
    """A field is a sized integer, another record, or `Annotated[list[...], length]` of either."""


@functools.cache
def dtype_of(annotation: Any) -> np.dtype[Any]:
    if get_origin(annotation) is Annotated:
        base, detail = get_args(annotation)
        if get_origin(base) is not list:
            return np.dtype(detail)  # type: ignore[no-any-return]
        item = dtype_of(get_args(base)[0])
        return np.dtype((item.base, (detail, *item.shape)))
    hints = get_type_hints(annotation, include_extras=True)
    return np.dtype([(name, dtype_of(hint)) for name, hint in hints.items()], align=True)


def offset_of(record: Any, field: str) -> int:
    """Where a field of a record class begins, in bytes."""
    fields: Any = dtype_of(record).fields
    return int(fields[field][1])
