"""league.json: the latest league's figures, which the index plots."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from aetherjudge.bench.match_summary import elo
from aetherjudge.core.catalogue import DEFAULT_GAME, EngineStatus
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically
from aetherjudge.judge.phrases import opening
from aetherjudge.report import finding
from aetherjudge.report.markup import count
from aetherjudge.report.wording import figure
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.league.play import DEAR, Entrant, League

RECORD = "league.json"
_LEAST_SCORE = 1 / 1001
"""That of an engine 1,200 Elo behind."""
_RATES = {"defeats_saved": "Defeats saved in 100 pairs", "strict_wins": "Net STRICT wins in 100 pairs"}


class LeagueRecord(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    league: League
    kinds: dict[str, EngineStatus]
    """Each engine's, on the day of play."""
    first_champion: str | None = None
    """The one that the game declares, before any verdict."""

    @model_validator(mode="after")
    def _every_entrant_has_a_kind(self) -> Self:
        if any(each.key not in self.kinds for each in self.league.entrants):
            raise ValueError("an entrant has no kind")
        return self

    @property
    def strength(self) -> str:
        """What a gain is, once `scaled`."""
        if self.league.play == "match":
            return "Elo"
        return (
            _RATES.get(self.league.measure)
            or f"{opening(self.league.terms.gain(self.league.measure))} per pair"
        )

    def scaled(self, gain: Estimate) -> Estimate:
        if self.league.play == "match":
            return Estimate(
                *(_plotted_elo(end) for end in (gain.value, gain.low, gain.high) if end is not None)
            )
        factor = 100 if self.league.measure in _RATES else 1
        ends = () if gain.low is None or gain.high is None else (factor * gain.low, factor * gain.high)
        return Estimate(factor * gain.value, *ends)

    def groups(self) -> tuple[list[str], list[str], list[str]]:
        """The engines whose interval is wholly ahead of the champion, wholly behind it, and neither."""
        gains = {each.key: each.gain or Estimate(0) for each in self.league.entrants}
        ahead = [key for key, gain in gains.items() if (gain.low or 0) > 0]
        behind = [key for key, gain in gains.items() if (gain.high or 0) < 0]
        return ahead, behind, [key for key in gains if key not in (*ahead, *behind)]

    @property
    def finding(self) -> str:
        league = self.league
        ahead, behind, level = (len(keys) or "none" for keys in self.groups())
        measure = "defeats" if league.measure == "defeats_saved" else league.terms.name(league.measure)
        measure = "Elo" if league.play == "match" else measure
        told = [
            f"On {count(league.counts.combats, league.cluster)}, {count(len(league.entrants), 'engine')} "
            f"played against the champion, {league.champion}. By {measure}, {ahead} did measurably better "
            f"and {behind} measurably worse; {level} could not be told from it."
        ]
        roles = {
            league.entrants[0].key: "the first by that measure",
            self.first_champion: "the first champion",
        }
        told += [self._standing(e, roles[e.key]) for e in league.entrants if e.key in roles and e.gain]
        return " ".join(told)

    def _standing(self, entrant: Entrant, role: str) -> str:
        assert entrant.gain
        gain, measure = self.scaled(entrant.gain), self.league.measure
        way = -1 if gain.value < 0 else 1
        size, *ends = (way * each for each in (gain.value, gain.low, gain.high) if each is not None)
        if entrant.match:
            told, shown = f"scored {entrant.match.score.value:.1%}: {finding.elo(entrant.match)}", []
        elif measure == "defeats_saved":
            told = f"had {size:z.1f} {'fewer' if way > 0 else 'more'} defeats in 100 pairs"
            shown = [f"{each:z.1f}".replace("-", "−") for each in sorted(ends)]
        else:
            unit = (
                "net STRICT wins in 100 pairs"
                if measure in _RATES
                else f"a pair in {self.league.terms.name(measure)}"
            )
            told = f"was {'ahead' if way > 0 else 'behind'} by {figure(size)} {unit}"
            shown = [figure(each) for each in sorted(ends)]
        interval = f" (95% interval {' to '.join(shown)})" if shown else ""
        cost = f", at {figure(entrant.cpu_ratio.value, digits=2)}× the CPU time" if entrant.cpu_ratio else ""
        cost += " a decision" * bool(cost and self.league.cost_basis == "per_decision")
        part = f", on only {entrant.clusters:,} of them" * (entrant.clusters < self.league.counts.combats)
        return f"{entrant.key}, {role}, {told}{interval}{cost}{part}."

    @property
    def provenance(self) -> str:
        league, setting = self.league, self.league.setting
        luck = f", {count(setting.seeds, 'seed')} a snapshot" if setting.world == "sampled" else ""
        game = "" if league.game == DEFAULT_GAME else f"Game {league.game}. "
        rules = f", {league.rules} rules" if league.rules else ""
        meets = (
            "plays two games, one in each seat, against" if league.play == "match" else "is paired against"
        )
        partial = [each for each in league.entrants if each.clusters < league.counts.combats]
        spared = (
            f" Those that took over {DEAR:g}× its steps played only {partial[0].clusters:,} of the "
            f"{league.cluster}s: {', '.join(each.key for each in partial)}."
            if partial
            else ""
        )
        return (
            f"{game}Corpus {setting.corpus} ({league.provenance}): "
            f"{count(league.counts.snapshots, 'snapshot')} "
            f"from {count(league.counts.combats, league.cluster)}, {setting.world} world{luck}{rules}. "
            f"Each engine {meets} the champion, {league.champion}.{spared}"
        )

    def write(self, folder: Path) -> None:
        # A repeat plays other pairs and finds the same, and must not change the file.
        text = self.model_dump_json(indent=1, exclude={"league": {"played", "reused"}})
        write_atomically(folder / RECORD, text + "\n")


def _plotted_elo(gain: float) -> float:
    """A sweep is infinitely many Elo, which no plot can show."""
    return elo(min(max((1 + gain) / 2, _LEAST_SCORE), 1 - _LEAST_SCORE)) or 0.0


def read_league(path: Path) -> LeagueRecord:
    text = read_text(path)
    refuse_later_format(path, text)
    try:
        return LeagueRecord.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path}: is damaged; `aetherjudge league` writes it anew") from error
