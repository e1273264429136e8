"""What docs/api.md lists, as the code has it today. Run it to add what is new to released.txt.

A line of that file is `NAME`, or `NAME: BY POSITION | BY NAME`. An optional argument ends in `?`.
"""

import dataclasses
import inspect
import pkgutil
import re
from pathlib import Path
from typing import NamedTuple

import typer

import aetherjudge

PAGE = Path(__file__).parents[2] / "docs" / "api.md"
RELEASED = Path(__file__).with_name("released.txt")

# Where the page's unexported types live. They may move.
_TYPES = {
    "aetherjudge.aethermancer.audits.association": "Association",
    "aetherjudge.aethermancer.combat.position": "Position",
    "aetherjudge.aethermancer.explore.analysis": "Option Options Rescue",
    "aetherjudge.aethermancer.explore.fights": "Duel Fight",
    "aetherjudge.aethermancer.explore.recorded": "Recorded",
    "aetherjudge.aethermancer.live.advice": "Advice Plan",
    "aetherjudge.aethermancer.live.frames": "Frame",
    "aetherjudge.aethermancer.live.moves": "Played",
    "aetherjudge.aethermancer.mod.reader": "SavedState",
    "aetherjudge.bench.results": "Summary",
    "aetherjudge.bench.collect": "BenchResult",
    "aetherjudge.core.conformance": "Conformance",
    "aetherjudge.core.corpus.model": "Corpus Manifest",
    "aetherjudge.core.playout": "Playout Turn",
    "aetherjudge.report.chart": "Chart",
    "aetherjudge.study.audits.estimates": "RowEstimate",
    "aetherjudge.study.audits.record": "AuditRecord AuditResult",
    "aetherjudge.study.calibration.record": "CaseResult",
    "aetherjudge.study.compare.comparison": "Comparison",
    "aetherjudge.study.explore.pairs": "Pairs",
    "aetherjudge.study.explore.slices": "OpenSlice",
    "aetherjudge.study.judging": "Assessment",
    "aetherjudge.study.kind": "History RunOptions",
}
_EVERY_FIELD = ("Summary", "Frame")
_KEYS = {
    "engine": "aetherjudge.core.catalogue:ENGINES",
    "audit": "aetherjudge.core.catalogue:AUDITS",
    "kind": "aetherjudge.core.catalogue:KINDS",
    "route": "aetherjudge.aethermancer.live.standin.routes:READING",
}


class Call(NamedTuple):
    positional: tuple[str, ...] = ()
    named: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text):
        return cls(*(tuple(part.split()) for part in text.split("|")))

    def __str__(self):
        return " ".join((*self.positional, *["|"] * bool(self.named), *self.named))

    def serves(self, released):
        """Whether every call that was right for `released` still is."""
        now, then = ({each.rstrip("?") for each in call.positional + call.named} for call in (self, released))
        places = [each.rstrip("?") for each in released.positional]
        needed = {each for each in self.positional + self.named if not each.endswith("?")}
        return (
            now >= then
            and [each.rstrip("?") for each in self.positional[: len(places)]] == places
            and needed <= {*released.positional, *released.named}
        )


def rows(heading):
    """The cells of each row of the tables under one of the page's headings."""
    section = PAGE.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    bodies = re.findall(r"^\|---.*\n((?:\|.*\n)+)", section, re.MULTILINE)
    return [[cell.strip() for cell in line.split("|")[1:-1]] for body in bodies for line in body.splitlines()]


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def listed_names():
    return [name for row in rows("Names") for name in quoted(row[0])]


def commands(command=None, words=()):
    command = command or typer.main.get_command(pkgutil.resolve_name("aetherjudge.cli.main:app"))
    if hasattr(command, "commands"):
        groups = (commands(each, (*words, word)) for word, each in command.commands.items())
        return {name: call for group in groups for name, call in group.items()}
    positional, named = [], []
    for each in command.params:
        mark = "" if each.required else "?"
        if each.param_type_name == "argument":
            positional.append(f"ARGUMENT{len(positional) + 1}{mark}")
        else:
            takes = "" if each.is_flag else "="
            named += [flag + takes + mark for flag in each.opts + each.secondary_opts]
    return {" ".join(words): Call(tuple(positional), tuple(named))}


def public():
    """Each listed name and member. It is None if it takes no arguments that a user would give."""
    found = {}
    for name in listed_names():
        thing = pkgutil.resolve_name(name) if "." in name else getattr(aetherjudge, name)
        found[name] = None if name in ("Game", "InputError", "SlicePlan") else thing
    for name, _, members in rows("Members"):
        home = next((module for module, names in _TYPES.items() if name in names.split()), "aetherjudge")
        kind = pkgutil.resolve_name(f"{home}:{name}")
        for member in [*quoted(members), *(kind.model_fields if name in _EVERY_FIELD else ())]:
            if _has(kind, member):
                method = getattr(kind, member, None)
                found[f"{name}.{member}"] = method if inspect.isroutine(method) and callable(method) else None
    return found


def today():
    found = {name: _call(thing) if thing else Call() for name, thing in public().items()}
    found |= {f"aetherjudge {name}": call for name, call in commands().items()}
    for what, table in _KEYS.items():
        found |= {f"{what} {key}": Call() for key in pkgutil.resolve_name(table)}
    return found


def released():
    lines = (line.partition(":") for line in RELEASED.read_text(encoding="utf-8").splitlines())
    return {name: Call.parse(call) for name, _, call in lines}


def _has(kind, member):
    declared = any(member in inspect.get_annotations(each) for each in kind.__mro__)
    return declared or hasattr(kind, member) or re.search(rf"\bself\.{member}\b", inspect.getsource(kind))


def _call(thing):
    positional, named = [], []
    for each in inspect.signature(thing).parameters.values():
        if each.kind is each.VAR_KEYWORD:
            named.append("**?")
        # A record's keyword-only fields are for the shipped plug-ins.
        elif each.name != "self" and not (each.kind is each.KEYWORD_ONLY and dataclasses.is_dataclass(thing)):
            name = each.name + "?" * (each.default is not each.empty)
            (named if each.kind is each.KEYWORD_ONLY else positional).append(name)
    return Call(tuple(positional), tuple(named))


if __name__ == "__main__":
    kept = released()
    kept |= {name: call for name, call in today().items() if call.serves(kept.get(name, call))}
    lines = (f"{name}: {call}" if any(call) else name for name, call in sorted(kept.items()))
    RELEASED.write_text("\n".join(lines) + "\n", encoding="utf-8")
