"""An audit is one function from a game and a corpus to a frame. It says where to look, and gates nothing."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from aetherjudge.core import registry
from aetherjudge.core.corpus.distinct import decode
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.corpus.tables import IN_PYTHON, with_tables
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec, as_spec
from aetherjudge.core.protocol import AnyGame
from aetherjudge.core.workspace import find_workspace, import_from
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.frames import as_frame
from aetherjudge.io.parallel import available_cores
from aetherjudge.judge.phrases import opening
from aetherjudge.report.markup import count
from aetherjudge.report.wording import words
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.audits.estimates import RowEstimate, figures_of, in_words, mean_of, rate_of
from aetherjudge.study.audits.splitting import Split, in_parts, is_exact

Tag = Literal["MAP", "EXONERATE"]
Values = Mapping[str, Any]
"""An audit's settings, by name."""
_RIVALS = ("baseline", "oracle")


@dataclass(frozen=True)
class Finding:
    """What an audit concludes from its frame.

    Args:
        tag: `EXONERATE` if the suspect was ruled out; otherwise `MAP`, even of too little to tell.
        sentences: The main one first.
        figures: Finite numbers by name, kept in verdict.json for a later report to read.
    """

    tag: Tag
    sentences: tuple[str, ...]
    figures: dict[str, float] = field(default_factory=dict)

    def estimate(self, name: str) -> RowEstimate:
        """One of its figures, with the interval that `NAME_low` and `NAME_high` give it.

        Args:
            name: A key of `figures`. If it is missing, as it may be from too few rows, the value is NaN.
        """
        low, high = (self.figures.get(f"{name}_{end}") for end in ("low", "high"))
        return RowEstimate(self.figures.get(name, math.nan), low, high)


def means(frame: pl.DataFrame) -> Finding:
    """The default finding of an audit: the mean of each numeric or boolean column."""
    clustered = "combat" in frame.columns
    rows, found = frame if clustered else frame.with_columns(combat=0), {}
    for name, kind in frame.drop("combat", strict=False).schema.items():
        if kind == pl.Boolean:
            found[name] = rate_of(rows, pl.col(name)), ".1%"
        elif kind.is_numeric():
            value = pl.col(name).cast(pl.Float64)
            found[name] = mean_of(rows, pl.when(value.is_finite()).then(value)), ".4g"
    if not clustered:
        # Rows that may share a game are not independent, so no interval can be drawn.
        found = {
            name: (each and Estimate(each.value, None, None), form) for name, (each, form) in found.items()
        }
    listed = "; ".join(f"{name} {in_words(each, form)}" for name, (each, form) in found.items())
    figures = {
        key: value for name, (each, _) in found.items() for key, value in figures_of(name, each).items()
    }
    size = count(frame.height, "row")
    return Finding("MAP", (f"Means of {size}: {listed}." if listed else f"It gave {size}.",), figures)


@dataclass(frozen=True)
class Audit:
    """An audit with a title and a conclusion of its own. A bare function serves as well.

    Args:
        function: `function(game, corpus, **settings)` gives a frame, or a list of rows as dicts. Its
            annotations type the settings. A column `combat` lets intervals be drawn by cluster.
        title: For reports.
        finding: Turns that frame into a `Finding`.
        summary: `summary(frame, settings)` says in a plain sentence what was found, to open the report.
            Without it, the finding's first sentence does.
        split: True if the rows follow the corpus's order, and no combat's rows depend on another combat. The
            function may then be called on a few combats at a time, in several processes. `"if-repeatable"`
            is for one that keeps its engines from one combat to the next.
    """

    function: Callable[..., Any]
    title: str
    finding: Callable[[pl.DataFrame], Finding] = means
    _: KW_ONLY
    summary: Callable[[pl.DataFrame, Values], str] | None = None
    figures: Sequence[Callable[..., Any]] = ()
    """Figures offered by name, like `tables`. Each function takes an `AuditResult`, then its options."""
    tables: Sequence[Callable[..., Any]] = ()
    split: Split = False


Named = str | Audit | Callable[..., Any]


def find_audit(audit: Named) -> Audit:
    if isinstance(audit, str):
        import_from(find_workspace(), audit)
    found = registry.audits.load(audit) if isinstance(audit, str) else audit
    if isinstance(found, Audit):
        return found
    if not inspect.isfunction(found):
        raise InputError(f"audit {audit}: is no function; name a function of (game, corpus), or an Audit")
    return Audit(found, opening(words(found.__name__).strip()))


def run_audit(
    name: Named,
    game: AnyGame | GameSpec | str,
    corpus: Corpus | str,
    /,
    *,
    workers: int | None = None,
    **settings: Any,
) -> pl.DataFrame:
    """An audit's frame.

    Args:
        name: A shipped audit's name, an entry point's, `module:name`, or the function or `Audit` itself.
        game: The game that the corpus is for, or its `GameSpec` or name. Workers need one of those two.
        corpus: The corpus to look at, or its id. One that is held out is refused.
        workers: The most processes for an audit that can be split. By default, one for each core.
        **settings: The audit's own.
    """
    if workers is not None and (not isinstance(workers, int) or workers < 1):
        raise InputError(f"workers: is {workers!r}; give a whole number from 1 up, or leave it out")
    workspace, spec = find_workspace(), None
    corpus = find_corpus(corpus, workspace) if isinstance(corpus, str) else corpus
    if isinstance(game, GameSpec | str):
        import_from(workspace, as_spec(game).name)
        spec = with_tables(as_spec(game), corpus, option=IN_PYTHON)
        game = spec.load()
    checked = audit_settings(name, game, settings)
    refuse_held_out(corpus)
    for snapshot in corpus.snapshots[:1]:
        decode(game, corpus, snapshot)
    return audit_frame(name, game, spec, corpus, checked, workers)


def audit_frame(
    name: Named,
    game: AnyGame,
    spec: GameSpec | None,
    corpus: Corpus,
    settings: BaseModel,
    workers: int | None,
) -> pl.DataFrame:
    """Run an audit whose inputs are checked. Without `spec`, no worker could load the game."""
    audit, workers = find_audit(name), workers or available_cores()
    rows = functools.partial(_rows, audit.function, dict(settings), _place(name))
    if spec and workers > 1 and corpus.snapshots and is_exact(audit.split, engines_in(settings).values()):
        return in_parts(rows, game, spec, corpus, workers, audit.title)
    return rows(game, corpus)


def _rows(
    function: Callable[..., Any], settings: Mapping[str, Any], place: str, game: AnyGame, corpus: Corpus
) -> pl.DataFrame:
    rows = function(game, corpus, **settings)
    try:
        return as_frame(rows)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def _place(name: Named) -> str:
    return f"audit {name if isinstance(name, str) else find_audit(name).title}"


def engines_in(settings: BaseModel, champion: str | None = None) -> dict[str, EngineSpec]:
    """The engines in an audit's settings, by role. The audited `engine` defaults to `champion`."""
    named = {role: getattr(settings, role, None) for role in _RIVALS}
    engines = {role: EngineSpec(key) for role, key in named.items() if isinstance(key, str)}
    if isinstance(key := getattr(settings, "engine", champion), str):
        return {"engine": EngineSpec(key, getattr(settings, "parameters", None) or {}), **engines}
    return engines


def audit_finding(name: Named, frame: pl.DataFrame) -> Finding:
    """What an audit's frame shows.

    Args:
        name: The audit, as `run_audit` takes it.
        frame: What `run_audit` gave.
    """
    if frame.is_empty():
        return Finding("MAP", ("The corpus gave this audit nothing to look at.",))
    return find_audit(name).finding(frame)


def audit_settings(name: Named, game: AnyGame, settings: Mapping[str, Any]) -> BaseModel:
    """Validate an audit's settings and fill in defaults. Refuse a game that its annotation excludes."""
    audit, place = find_audit(name), _place(name)
    parameters = list(inspect.signature(audit.function, eval_str=True).parameters.values())
    if len(parameters) < 2:
        raise InputError(f"{place}: must take a game and a corpus, then its settings; add them")
    wanted = parameters[0].annotation
    if type(wanted) is type and wanted is not inspect.Parameter.empty and not isinstance(game, wanted):
        raise InputError(
            f"{place}: knows only {wanted.__name__}; write one for this game, as docs/extending.md shows"
        )
    fields: dict[str, Any] = {
        each.name: (
            Any if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for each in parameters[2:]
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    config = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
    model: type[BaseModel] = create_model("Settings", __config__=config, **fields)
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        raise invalid(place, error) from error


def refuse_held_out(corpus: Corpus) -> None:
    if corpus.manifest.held_out:
        raise InputError(f"corpus {corpus.id} is held out, and an audit would spend it; name another")
