"""The keys that every slice file has, and those of a slice that plays a game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.games import GameSpec, Rules
from aetherjudge.io.errors import unknown
from aetherjudge.judge.ledger.events import Flag, Registered
from aetherjudge.study.game import check_default_game, content_of, game_spec

_PRESENTATION = {"title", "notebooks", "parameters", "published"}


class Settings(BaseModel):
    """A table of a slice file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SlicePlan(Settings):
    """A slice file's keys. A kind of slice subclasses it, with a pydantic field for each key of its own."""

    format: Literal[1] = 1
    kind: str = "paired"
    title: str = Field(min_length=1)
    question: str = Field(min_length=1)
    notebooks: tuple[str, ...] = ()
    parameters: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """Parameters of the notebooks, by notebook."""
    follows: tuple[str, ...] = ()
    """Earlier slices that it builds on, whatever they found."""
    repeats: str | None = None
    """The slice that it repeats under today's rules."""
    freezes: tuple[Flag, ...] = ()
    may_freeze: ClassVar[bool] = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.freezes and not self.may_freeze:
            raise ValueError("freezes: this kind of slice binds no engine; freeze the flag in a paired slice")
        if len(set(self.notebooks)) < len(self.notebooks):
            raise ValueError("notebooks: one is listed twice; remove the repeat")
        for name in self.parameters:
            if name not in self.notebooks:
                raise ValueError(f"parameters: {unknown('notebook', name, self.notebooks)}")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        """The slices that the command runs first, whenever it runs this one."""
        return ()

    def as_played(self, workspace: Path, registered: Registered | None) -> Self:
        """Return the plan with the settings that it leaves to the workspace filled in."""
        return self

    def meaning(self) -> dict[str, Any]:
        """The settings that can affect the verdict. Defaults are omitted, so stating one changes nothing."""
        said = self.model_dump(mode="json", exclude_defaults=True, exclude=_PRESENTATION)
        return {
            name: " ".join(value.split()) if name == "question" else value for name, value in said.items()
        }


class GamePlan(SlicePlan):
    game: str = DEFAULT_GAME
    rules: str | None = None
    content: str | None = None
    """A folder of content tables. If None, those that the slice's corpora were made with."""

    def corpus_names(self, workspace: Path) -> Sequence[str]:
        """The corpora that it plays."""
        return ()

    def game_spec(self, workspace: Path, variant: Rules | None = None) -> GameSpec:
        """The slice's game. `variant` gives the rules of one part of the slice, such as a cell."""
        return game_spec(workspace, self.game, self.rules, self.content, variant)

    def as_played(self, workspace: Path, registered: Registered | None) -> Self:
        """Fill in `content` from the corpora. The plan is registered and hashed as written, without it."""
        if registered is None and "game" not in self.model_fields_set:
            check_default_game(workspace, self.corpus_names(workspace))
        if self.content is not None:
            return self
        content = content_of(workspace, self.game, self.corpus_names(workspace), registered)
        return self.model_copy(update={"content": content})
