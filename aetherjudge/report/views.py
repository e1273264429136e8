"""Figures and tables by name. A view is a function that draws one, and is called after it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from aetherjudge.io.errors import InputError, unknown

View = Callable[..., Any]


def view_name(function_name: str) -> str:
    """`bench_table` is the table `bench`."""
    return function_name.replace("-", "_").removesuffix("_table").removesuffix("_figure")


def find_view(place: str, noun: str, name: str, views: Iterable[View], options: Mapping[str, Any]) -> View:
    """The view of that name with its options filled in, so that it needs only what it draws."""
    named = {view_name(each.__name__): each for each in views}
    if (view := named.get(view_name(name))) is None:
        raise InputError(f"{place}: {unknown(noun, name, named)}")
    signature = inspect.signature(view)
    try:
        signature.bind(None, **options)
    except TypeError as error:
        takes = ", ".join(list(signature.parameters)[1:]) or "no option"
        raise InputError(f"{place}, {noun} {name}: {error}; it takes {takes}") from error
    return partial(view, **options)
