"""Which engine is best in each game, by the ledger, and by how much."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from aetherjudge.judge.ledger.events import KindChanged
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.study.front_page.lines import Line, deciding


@dataclass(frozen=True)
class Champion:
    game: str
    key: str
    slice: str
    """The slice that promoted it."""
    line: Line | None

    @property
    def margin(self) -> str:
        """The share of its baseline's defeats that it saved, if it was promoted for that."""
        record = self.line.paired if self.line else None
        if not record or record.measure != "defeats_saved":
            return ""
        defeats = deciding(record)[0].defeats
        if not defeats or defeats.candidate >= defeats.baseline:
            return ""
        return f"{1 - defeats.candidate / defeats.baseline:.0%} fewer defeats than {record.baseline}"


def champions(ledger: Ledger, lines: Mapping[str, Line]) -> Iterator[Champion]:
    """For each game in which a verdict promoted one, the engine in production on the bench."""
    promotions = [e for e in ledger.events(KindChanged) if (e.kind, e.surface) == ("production", "bench")]
    for game in dict.fromkeys(each.game for each in promotions):
        if best := ledger.champion("bench", game):
            by = next(each.slice for each in promotions if (each.game, each.subject) == (game, best))
            yield Champion(game, best.key, by, lines.get(by))
