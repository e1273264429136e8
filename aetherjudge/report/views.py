"""Figures and tables by name. A view is a function that draws one, and is called after it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

from aetherjudge.io.errors import InputError, unknown

View = Callable[..., Any]
_View = TypeVar("_View", bound=View)

_NEEDS: dict[View, tuple[str, Callable[[Any], object]]] = {}


def needs(what: str, is_met: Callable[[Any], object]) -> Callable[[_View], _View]:
    """Mark a view that suits only some results. It is neither offered nor listed for the others.

    Args:
        what: What it needs, in words that can follow "it needs".
        is_met: Given what the view would be given, whether that is so.
    """

    def mark(view: _View) -> _View:
        _NEEDS[view] = what, is_met
        return view

    return mark


def view_name(function_name: str) -> str:
    """`bench_table` is the table `bench`."""
    return function_name.replace("-", "_").removesuffix("_table").removesuffix("_figure")


def find_view(
    place: str, noun: str, name: str, views: Iterable[View], options: Mapping[str, Any], subject: object
) -> Callable[[], Any]:
    """The view of that name, ready to draw `subject` with these options."""
    named = {view_name(each.__name__): each for each in views}
    fitting = [key for key, each in named.items() if each not in _NEEDS or _NEEDS[each][1](subject)]
    if (view := named.get(view_name(name))) is None:
        raise InputError(f"{place}: {unknown(noun, name, fitting)}")
    if view_name(name) not in fitting:
        raise InputError(
            f"{place}: the {noun} {name} does not fit, as it needs {_NEEDS[view][0]}; choose from: "
            f"{', '.join(fitting) or 'none'}"
        )
    signature = inspect.signature(view)
    try:
        signature.bind(subject, **options)
    except TypeError as error:
        takes = ", ".join(list(signature.parameters)[1:]) or "no option"
        raise InputError(f"{place}, {noun} {name}: {error}; it takes {takes}") from error
    return partial(view, subject, **options)
