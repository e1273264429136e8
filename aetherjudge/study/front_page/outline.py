"""The outline of a study: its opening words, its stories, and the published claims that it tests."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from aetherjudge.io.errors import invalid
from aetherjudge.io.files import refuse_later_format
from aetherjudge.io.settings import read_toml, respelt
from aetherjudge.study.plan import Settings

OUTLINE = Path("slices/index/outline.toml")
"""In a folder of its own, since every TOML file in slices/ is a slice."""

Unit = Literal["number", "share", "points", "ratio"]


class Story(Settings):
    """Slices that belong together."""

    title: str = Field(min_length=1)
    about: str = ""
    slices: tuple[str, ...] = Field(min_length=1)


class Claim(Settings):
    """What someone else published, and where a slice's verdict.json holds our measurement of it."""

    claim: str = Field(min_length=1)
    source: str = ""
    note: str = ""
    slice: str
    verdict: str | None = None
    """A verdict or a tag."""
    equals: float | None = None
    above: float | None = None
    below: float | None = None
    figure: str | None = None
    """Keys joined by dots."""
    where: dict[str, str | bool | int] = Field(default_factory=dict)
    """Where the keys lead through a list, they go on from its first row with these values."""
    unit: Unit = "number"

    @model_validator(mode="after")
    def _claims_one_thing(self) -> Self:
        if [self.verdict, self.equals, self.above, self.below].count(None) != 3:
            raise ValueError("give one of verdict, equals, above and below")
        if (self.verdict is None) == (self.figure is None):
            raise ValueError("equals, above and below need a figure, and a verdict takes none")
        return self

    @property
    def sort(self) -> str:
        """What the claim is about, in the words of the page's tally."""
        if self.verdict is not None:
            return "a verdict"
        return "the direction of an effect" if self.equals is None else "the size of an effect"


class Outline(Settings):
    format: Literal[1] = 1
    title: str = "What the slices found"
    about: str = "A slice is one experiment: written down before it runs, and closed with a computed verdict."
    leads: tuple[Story, ...] = ()
    """The questions that open the page, each answered by its slices' findings."""
    stories: tuple[Story, ...] = ()
    about_claims: str = ""
    claims: tuple[Claim, ...] = ()


def read_outline(workspace: Path) -> Outline:
    if not (path := workspace / OUTLINE).exists():
        return Outline()
    data = read_toml(path)
    refuse_later_format(path, data)
    try:
        return Outline.model_validate(respelt(path, data, Outline))
    except ValidationError as error:
        raise invalid(path, error) from error
