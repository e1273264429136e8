"""Load the content tables (actions, traits, monsters and so on), with a user's overrides on top."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aetherjudge.aethermancer.combat.notation.effects import parse_effects
from aetherjudge.aethermancer.combat.notation.syntax import Effects
from aetherjudge.aethermancer.combat.rows import (
    ActionRow,
    ArtifactRow,
    MinionRow,
    MonsterRow,
    ResetRow,
    Row,
    TraitRow,
)
from aetherjudge.aethermancer.combat.rules import Ruleset
from aetherjudge.io.errors import InputError, invalid, unknown
from aetherjudge.io.files import digest
from aetherjudge.io.tables import read_rows

SHIPPED = Path(__file__).parent / "tables"
_TABLES: dict[str, type[Row]] = {
    "actions": ActionRow,
    "traits": TraitRow,
    "minions": MinionRow,
    "artifacts": ArtifactRow,
    "reset_actions": ResetRow,
    "monsters": MonsterRow,
}


@dataclass(frozen=True, eq=False)
class Content:
    actions: Mapping[str, ActionRow]
    traits: Mapping[str, TraitRow]
    minions: Mapping[str, MinionRow]
    artifacts: Mapping[str, ArtifactRow]
    reset_actions: Mapping[str, ResetRow]
    monsters: Mapping[str, MonsterRow]

    @functools.cached_property
    def fingerprint(self) -> str:
        """Depends on what the rows say, not on their order or on how a file was saved."""
        return digest(
            {
                table: {
                    name: row.model_dump(mode="json", exclude_defaults=True) for name, row in rows.items()
                }
                for table in _TABLES
                for rows in [getattr(self, table)]
            }
        )


def load_content(folder: Path | str | None = None) -> Content:
    """Our tables, with those in `folder` laid over them.

    A row with a new name is added. In a row with a known name, each filled cell replaces ours.
    """
    if folder is None:
        return _shipped()
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: is no folder; check the path of the tables")
    files = {path.stem.lower(): path for path in sorted(Path(folder).glob("*.[cC][sS][vV]"))}
    if not files:
        raise InputError(
            f"{folder}: holds no table; add one of {', '.join(f'{name}.csv' for name in _TABLES)}"
        )
    for name, path in files.items():
        if name not in _TABLES:
            raise InputError(f"{path}: {unknown('table', name, _TABLES)}")
    return _read(files, {table: dict(getattr(_shipped(), table)) for table in _TABLES})


@functools.cache
def _shipped() -> Content:
    return _read({table: SHIPPED / f"{table}.csv" for table in _TABLES}, {table: {} for table in _TABLES})


def _read(files: Mapping[str, Path], tables: dict[str, dict[str, Any]]) -> Content:
    places: list[tuple[str, Row]] = []
    for table, path in files.items():
        rows, key = tables[table], "type" if table == "reset_actions" else "name"
        known = {name.casefold(): row for name, row in rows.items()}
        lines: dict[str, int] = {}
        for line, cells in read_rows(path, key):
            place, name = f"{path}: line {line}", " ".join(cells.get(key, "").casefold().split())
            if name in lines:
                raise InputError(f"{place}: {cells.get(key)!r} is also on line {lines[name]}; remove one")
            lines[name] = line
            earlier = known[name].model_dump(by_alias=True) if name in known else {}
            try:
                row = _TABLES[table].model_validate(
                    earlier | cells | ({key: earlier[key]} if earlier else {})
                )
            except ValidationError as error:
                near = get_close_matches(name, known, 1) if not earlier else []
                hint = f". It is read as a new row; did you mean {known[near[0]].name!r}?" if near else ""
                raise InputError(f"{invalid(place, error)}{hint}") from error
            rows[row.name] = row
            places.append((place, row))
    for place, row in places:
        for table, name in _references(row):
            if name not in tables[table]:
                raise InputError(f"{place}: {unknown(table.removesuffix('s'), name, tables[table])}")
    return Content(**tables)


def _references(row: Row) -> Iterator[tuple[str, str]]:
    programs: list[Effects] = []
    match row:
        case MonsterRow():
            yield from (("actions", name) for name in (*row.starting_actions, *row.enemy_actions))
            yield from [("traits", row.signature_trait)] if row.signature_trait else []
        case TraitRow():
            programs = [trigger.effects for trigger in row.parsed.triggers]
        case MinionRow():
            programs = [row.parsed[0]]
        case ActionRow():
            programs = [parse_effects(each) for each in (row.effects, row.enemy_effects) if each]
        case ArtifactRow() | ResetRow():
            programs = [parse_effects(row.effects)]
    for effects in programs:
        yield from (
            ("minions", item.minion) for step in effects for item in step.ops if item.minion is not None
        )


def fingerprints(rules: Ruleset, content: Content) -> dict[str, str]:
    """What decides play. Telling it takes no simulator, and so no compiling."""
    return {"rules": rules.fingerprint, "content": content.fingerprint}
