"""What an audit concludes from its frame."""

from dataclasses import dataclass, field
from typing import Literal

Tag = Literal["MAP", "EXONERATE"]


@dataclass(frozen=True)
class Finding:
    tag: Tag
    """EXONERATE if the suspect was ruled out; otherwise MAP, even of too little to tell."""
    sentences: tuple[str, ...]
    """The main one first."""
    figures: dict[str, float] = field(default_factory=dict)
    """Finite numbers by name, kept in verdict.json for a later report to read."""
