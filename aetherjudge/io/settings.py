"""Settings as people type them, put back into the spelling that their model expects."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import DECIMAL_COMMA, loosely

_SPACES = " \t\xa0\u202f\u3000"


def among(text: Any, choices: Iterable[Any]) -> Any:
    """The one choice that the text spells in another letter case or spacing, or else the text."""
    names = [str(choice) for choice in choices]
    if not isinstance(text, str) or text in names:
        return text
    plain = loosely(unicodedata.normalize("NFKC", text))
    found = [name for name in names if loosely(name) == plain]
    return found[0] if len(found) == 1 else text


def with_keys(place: object, table: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    names, mended = list(keys), {}
    for key, value in table.items():
        if (name := among(key, names)) in mended:
            raise InputError(f"{place}: {name} is given twice, in two spellings; keep one")
        mended[name] = value
    return mended


def respelt(place: object, data: Any, kind: Any, hints: Mapping[str, Any] | None = None) -> Any:
    """Mend the keys, choices and quoted numbers that `kind` declares. Validation names whatever is left.

    `hints` gives a closer type for fields of these names. Free-form values are never touched.
    """
    kinds, hints = list(_alternatives(kind)), hints or {}
    if isinstance(data, str):
        return _value(data, kinds)
    for each in kinds:
        origin, arguments = get_origin(each), get_args(each)
        if isinstance(data, dict) and (fields := _fields(each)):
            return {
                key: respelt(place, value, hints.get(key, fields[key]), hints) if key in fields else value
                for key, value in with_keys(place, data, fields).items()
            }
        if not isinstance(origin, type):
            continue
        if isinstance(data, dict) and issubclass(origin, Mapping):
            table = with_keys(place, data, map(str, _choices(_alternatives(arguments[0]))))
            return {key: respelt(place, value, arguments[1], hints) for key, value in table.items()}
        if isinstance(data, list) and issubclass(origin, Sequence) and arguments[1:] in ((), (...,)):
            return [respelt(place, item, arguments[0], hints) for item in data]
    return data


def _value(text: str, kinds: list[Any]) -> Any:
    bare, choices = text.strip(_SPACES), {str(choice): choice for choice in _choices(kinds)}
    if (choice := among(bare, choices)) in choices:
        return choices[choice]
    if str in kinds:
        return bare
    if bool in kinds and bare.lower() in ("true", "false"):
        return bare.lower() == "true"
    if int in kinds and re.fullmatch(r"[-+]?[0-9]{1,18}", bare):
        return int(bare)
    if float in kinds and re.fullmatch(DECIMAL_COMMA, bare):
        return float(bare.replace(",", "."))
    return text


def _alternatives(kind: Any) -> Iterator[Any]:
    if get_origin(kind) is Annotated:
        yield from _alternatives(get_args(kind)[0])
    elif get_origin(kind) in (Union, UnionType):
        for each in get_args(kind):
            yield from _alternatives(each)
    else:
        yield kind


def _choices(kinds: Iterable[Any]) -> list[Any]:
    return [choice for each in kinds if get_origin(each) is Literal for choice in get_args(each)]


def _fields(kind: Any) -> dict[str, Any]:
    return _declared(kind) if isinstance(kind, type) else {}


@cache
def _declared(kind: type) -> dict[str, Any]:
    if issubclass(kind, BaseModel):
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}
