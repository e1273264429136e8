"""Read settings as people type them.

`read_toml` mends slips of syntax, such as `TRUE`, `0,5` and curly quotes. `respelt` then mends the spelling
of keys and choices, by the model that will validate them. Only a slip with one meaning is mended.
"""

import dataclasses
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import MOST_NESTING, MOST_SETTINGS_BYTES, is_too_deep, read_text, too_deep

_SPACES = " \t\xa0\u202f\u3000"
_DECIMAL_COMMA = r"[-+]?(?![1-9][0-9]{0,2},[0-9]{3}\b)[0-9]++,[0-9]++"
"""Not 1,234, which may be thousands."""
_TOML_TEXT = "|".join(
    (
        r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"{3,5})?',
        r"'''(?:[^']++|'(?!''))*+(?:'{3,5})?",
        r'"(?:[^"\\\n]++|\\.)*+"?',
        r"'[^'\n]*+'?",
        r"“[^“”\n]*+”",
        r"#.*",
    )
)
"""Strings and comments, inside which nothing is a slip."""
_TOML_SLIP = re.compile(
    rf"“(?P<curly>[^“”\n]++)”|{_TOML_TEXT}"
    r"|=[ \t]*+(?P<flag>(?i:true|false))\b"
    rf"|=[ \t]*+(?P<number>{_DECIMAL_COMMA})(?=[ \t]*+(?:$|[#}}]|,\s))",
    re.MULTILINE,
)
_TOML_REMEDIES = {
    r"^\s*```": "remove the lines of backticks",
    r"=\s*[-+]?\d+,\d": "the comma is ambiguous: write 1.234 for a fraction, or 1234 for thousands",
    r'"[^"]*\\': "write a path with / in place of each backslash",
    r"=\s*(?!true|false)[^\W\d]": 'put text in quotes, as in world = "exact"',
}


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a user's TOML file, with its slips mended."""
    text = toml_text(path)
    try:
        data = tomllib.loads(text)
    except RecursionError as error:
        raise too_deep(path) from error
    except ValueError as error:
        raise InputError(f"{path}: is not valid TOML ({error}); {_toml_remedy(text, error)}") from error
    if is_too_deep(data):
        raise too_deep(path)
    return data


def toml_text(path: Path) -> str:
    """A TOML file's text, with each slip mended that can mean only one thing.

    Valid TOML keeps its meaning.
    """
    text = read_text(path, MOST_SETTINGS_BYTES)
    if not text.strip():
        raise InputError(f"{path}: is empty; write its settings, or restore it")
    # The parser's time and memory grow with the square of a dotted key's length.
    if re.search(rf"(?:\.[^.,=\n]*+){{{MOST_NESTING}}}", re.sub(_TOML_TEXT, "", text)):
        raise too_deep(path)
    spaced = re.sub(rf"({_TOML_TEXT})|[\xa0\u202f\u3000]", lambda found: found[1] or " ", text)
    return _TOML_SLIP.sub(_mended, spaced)


def _mended(found: re.Match[str]) -> str:
    if found["flag"]:
        return found[0].lower()
    if found["number"]:
        return found[0].replace(",", ".")
    return json.dumps(found["curly"], ensure_ascii=False) if found["curly"] else found[0]


def _toml_remedy(text: str, error: ValueError) -> str:
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    remedies = (remedy for slip, remedy in _TOML_REMEDIES.items() if re.search(slip, line[:1000]))
    return next(remedies, "correct that line")


def loosely(name: str) -> str:
    """A key for matching names, which ignores letter case, spaces, dashes and underscores."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def among(text: Any, choices: Iterable[Any]) -> Any:
    """The one choice that the text spells in another letter case or spacing, or else the text."""
    names = [str(choice) for choice in choices]
    if not isinstance(text, str) or text in names:
        return text
    plain = loosely(unicodedata.normalize("NFKC", text))
    found = [name for name in names if loosely(name) == plain]
    return found[0] if len(found) == 1 else text


def with_keys(place: object, table: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """The table with its keys spelt as in `keys`. Any other key stays as it is."""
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
    if float in kinds and re.fullmatch(_DECIMAL_COMMA, bare):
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
