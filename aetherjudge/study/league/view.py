"""A league in words and rows, shared by the terminal and the page."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aetherjudge.bench.results import Match
from aetherjudge.core.games import stored_profile
from aetherjudge.judge.ladder import FEW_CLUSTERS
from aetherjudge.judge.phrases import opening
from aetherjudge.report import banners
from aetherjudge.report.chart import Chart
from aetherjudge.report.finding import ratings_of
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, count, prose, stack, table
from aetherjudge.report.page import Links, Page, Sections
from aetherjudge.report.wording import estimate, figure, rate
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.league.exemplar import ExemplarCheck
from aetherjudge.study.league.play import EngineRecord, Entrant, League
from aetherjudge.study.league.record import LeagueRecord

DIGEST_SHOWN = 8

_CHAMPION = "champion"
_STRENGTHS = {"defeats_saved": "Defeats saved per pair", "strict_wins": "Net STRICT wins per pair"}
_MOVED = {
    "champion": "the champion's engine or configuration",
    "corpus": "the corpus",
    "moves": "its moves or endings",
    "steps": "its cost in steps",
}
_ON_STRENGTH = {
    "trials": (
        "A defeat is saved when the engine wins a {cluster} that the champion loses with the same luck; the "
        "reverse counts against it. A STRICT win is a better ending on any step of the chain but the final "
        "score. Brackets hold 95% intervals by {cluster}. Kinds are those on the bench surface. Defeat rates "
        "can be compared only between rows with the same pairs."
    ),
    "match": (
        "The score is the engine's share of the points against the champion, and Elo is logistic. A forfeit "
        "is a loss. Brackets hold 95% intervals by {cluster}. Kinds are those on the bench surface."
    ),
    "episodes": (
        "Every policy meets the same seeds. Brackets hold 95% intervals by {cluster}. Kinds are those on the "
        "bench surface."
    ),
}
_ON_RATIOS = {
    "total": (
        "A ratio is the engine's total over the champion's, on the same pairs, so an engine that loses early "
        "also looks cheap."
    ),
    "per_decision": "A ratio is the engine's cost a decision over the champion's, on the same pairs.",
}
_ON_COST = (
    "{ratios} Steps are the same on every machine. CPU time moves with the machine's load, so trust "
    "its ratio, which is measured side by side, over the milliseconds. An engine that played only some "
    "of the pairs has its cost a trial from those."
)
_ON_EXEMPLAR = (
    "The mark that a challenger has to beat on this corpus, in this world. It is kept in `exemplar.json`, "
    "and each later league is checked against it."
)


@dataclass(frozen=True)
class LeagueView:
    record: LeagueRecord
    comparison: ExemplarCheck | None
    """None in a match, where the champion's play depends on its opponent."""
    by_construction: Sequence[str]
    """Rerankers of the champion that lost no pair in the exact world."""
    left_out: Mapping[str, str]
    """Why each engine that did not play could not."""
    named: Sequence[str] = ()
    """The command's arguments that named the game and its engines."""

    @property
    def league(self) -> League:
        return self.record.league

    @property
    def strengths(self) -> dict[str, str]:
        """The label of each figure of strength, by its field in `Entrant`. The game's own measure leads."""
        measure = self.league.measure
        own = (
            {} if measure in _STRENGTHS else {"gain": f"{opening(self.league.terms.gain(measure))} per pair"}
        )
        return own | _STRENGTHS if self.league.play == "trials" else own

    @property
    def strength_header(self) -> tuple[str, ...]:
        if self.league.play == "match":
            return "Engine", "Kind", "Pairs", "Wins–losses–draws", "Score", "Elo"
        own = "Mean return" if self.league.play == "episodes" else "Defeat rate"
        return "Engine", "Kind", "Pairs", own, *self.strengths.values()

    @property
    def cost_header(self) -> tuple[str, ...]:
        unit = {"trials": "a trial", "match": "a pair", "episodes": "an episode"}[self.league.play]
        basis = " a decision" * (self.league.cost_basis == "per_decision")
        steps = () if self.league.play == "episodes" else (f"Steps {unit}", f"Steps ratio{basis}")
        return "Engine", *steps, f"CPU ms {unit}", f"CPU ratio{basis}"

    def page(self, figure: Chart) -> Page:
        """The league's report.

        Args:
            figure: The chart of strength against cost.
        """
        setting, history = self.league.setting, self.exemplar_history()
        unexplained = self.comparison is not None and self.comparison.status == "unexplained"
        reading = (
            f"{self.reading()} That is read from each 95% interval alone, with no allowance for comparing "
            "several engines. Only a slice can change an engine's kind."
        )
        sections = {
            "Strength": stack(
                prose(reading, _ON_STRENGTH[self.league.play].format(cluster=self.league.cluster)),
                table(self.strength_header, self.strength_rows(), labels=2),
            ),
            "Cost": stack(
                prose(_ON_COST.format(ratios=_ON_RATIOS[self.league.cost_basis])),
                table(self.cost_header, self.cost_rows()),
            ),
        }
        if self.comparison:
            sections["The exemplar"] = stack(
                prose(PARTS.with_code(_ON_EXEMPLAR)),
                table((), self.exemplar_rows(), labels=2),
                prose("" if unexplained else history),
            )
        seeds = ["--seeds", str(setting.seeds)] * (setting.world == "sampled")
        options = shlex.join([*self.named, "--corpus", setting.corpus, "--world", setting.world, *seeds])
        return Page(
            "League",
            "Every engine against the champion",
            f"How strong is each engine beside {self.league.champion}, and at what cost?",
            opening=stack(PARTS.lead(self.record.finding), banners.DIAGNOSTICS),
            caveats=[history] * unexplained + self.caveats(),
            sections=Sections(sections, summary=self.record.provenance, figure=figure),
            links=Links(index="../index.html"),
            game=self.league.game,
            footer=f"To play it all again: aetherjudge league {options} --fresh",
        )

    def strength_rows(self) -> list[tuple[str, ...]]:
        def row(key: str, record: EngineRecord, entrant: Entrant | None) -> tuple[str, ...]:
            shown = (
                estimate(getattr(entrant, name), "+.3f") if entrant else _CHAMPION for name in self.strengths
            )
            first = key, self.record.kinds[key], f"{record.trials:,}"
            if self.league.play == "match":
                return *first, *(
                    _match_cells(entrant.match) if entrant and entrant.match else [_CHAMPION] * 3
                )
            return *first, rate(record.defeat_rate) if record.score is None else _score(record.score), *shown

        return [row(*each) for each in self._ranked()]

    def cost_rows(self) -> list[tuple[str, ...]]:
        def row(key: str, record: EngineRecord, entrant: Entrant | None) -> tuple[str, ...]:
            steps, cpu = map(_ratio, (entrant.steps_ratio, entrant.cpu_ratio)) if entrant else [_CHAMPION] * 2
            counted = () if self.league.play == "episodes" else (_figure(record.steps, ",.0f"), steps)
            return key, *counted, _figure(record.cpu_ms, ",.1f"), cpu

        return [row(*each) for each in self._ranked()]

    def reading(self) -> str:
        champion, measure = self.league.champion, self.league.terms.name(self.league.measure)
        measure = "Elo" if self.league.play == "match" else measure
        ahead, behind = f"Better in {measure}", f"Worse in {measure}"
        if self.league.measure == "defeats_saved":
            ahead, behind, measure = "Loses less often", "Loses more often", "defeats"
        titles = (
            f"{ahead} than {champion}",
            f"{behind} than {champion}",
            f"Not told apart from it by {measure}",
        )
        groups = zip(titles, self.record.groups(), strict=True)
        return " ".join(f"{title}: {', '.join(keys)}." for title, keys in groups if keys)

    def caveats(self) -> list[str]:
        league = self.league
        notes = [*stored_profile(league.game).caveats]
        notes += [f"{key} was left out: {why}." for key, why in self.left_out.items()]
        notes += [
            f"{each.key} failed in {count(each.failures, 'trial')}, counted as lost ({each.first_error})."
            for each in league.entrants
            if each.failures
        ]
        if self.by_construction:
            notes.append(
                f"The zero losses of {', '.join(self.by_construction)} hold by construction, and are no "
                "evidence: in the exact world a reranker's rollouts foresee the trial. Use the sampled world."
            )
        if not league.steady:
            notes.append(
                f"{league.champion} did not play the same against every engine, so the rows are not strictly "
                "comparable. It draws on something other than the state and its own random stream."
            )
        if league.counts.combats < FEW_CLUSTERS:
            notes.append(f"With {count(league.counts.combats, league.cluster)}, the intervals are rough.")
        if league.differs_from_corpus:
            differing = " and ".join(league.differs_from_corpus)
            notes.append(f"Played under other {differing} than the corpus was made with.")
        return notes

    def exemplar_news(self) -> str:
        """What this very run found. The page leaves it out, so that a repeat does not change the page."""
        if self.comparison is None:
            return ""
        league, status = self.league, self.comparison.status
        if status == "new":
            return f"Kept {league.champion} as the exemplar here: {_results(league.record)}."
        if status != "reproduced":
            return self.exemplar_history()
        if league.reused:
            return (
                f"{league.champion} matches the exemplar ({_results(league.record)}), but "
                f"{count(league.reused, 'pair')} came from the trial store; --fresh plays them again."
            )
        return f"{league.champion} reproduces the exemplar move for move: {_results(league.record)}."

    def exemplar_history(self) -> str:
        if self.comparison is None:
            return ""
        exemplar, league = self.comparison.exemplar, self.league
        if self.comparison.status == "unexplained":
            return (
                f"{league.champion} does NOT reproduce the exemplar, though no fingerprint moved: "
                f"{_results(league.record)}, against {_results(exemplar.record)}. The exemplar stays. If the "
                "change of play is meant, raise the engine's version or the rules' version."
            )
        if not (last := exemplar.replaces):
            return ""
        moved = "; ".join(_MOVED.get(name, f"the game's {name}") for name in last.moved)
        same = "" if "moves" in last.moved else " The moves are the same."
        return (
            f"This exemplar ({exemplar.champion}: {_results(exemplar.record)}) replaces an earlier one "
            f"({last.champion}: {_results(last.record)}). What moved: {moved}.{same}"
        )

    def _ranked(self) -> list[tuple[str, EngineRecord, Entrant | None]]:
        league = self.league
        rows: list[tuple[str, EngineRecord, Entrant | None]] = [(league.champion, league.record, None)]
        rows += [(each.key, each.record, each) for each in league.entrants]
        return sorted(rows, key=lambda row: -row[2].lead if row[2] else 0)

    def exemplar_rows(self) -> list[tuple[str, str]]:
        assert self.comparison
        exemplar = self.comparison.exemplar
        record = exemplar.record
        stamps = ", ".join(f"{name} {each[:DIGEST_SHOWN]}" for name, each in exemplar.fingerprints.items())
        results = [
            ("Defeats", f"{record.defeats:,} in {count(record.trials, 'trial')}: {rate(record.defeat_rate)}"),
            # Its CPU time is of the day that it was kept, and would contradict the table of costs.
            ("Steps a trial", _figure(record.steps, ",.0f")),
        ]
        if record.score is not None:
            results = [("Mean return", f"{_score(record.score)} in {count(record.trials, 'episode')}")]
        return [
            ("Engine", exemplar.champion),
            *results,
            ("Fingerprints", stamps),
            ("Digest of its moves and endings", record.digest[:DIGEST_SHOWN]),
        ]


def _match_cells(match: Match) -> tuple[str, str, str]:
    rating, *ends = ratings_of(match)
    elo = rating + (" [{}, {}]".format(*ends) if ends else "")
    return f"{match.wins}–{match.losses}–{match.draws}", estimate(match.score, ".1%"), elo


def _score(mean: float) -> str:
    return figure(mean, digits=4)


def _results(record: EngineRecord) -> str:
    if record.score is not None:
        return (
            f"a mean return of {_score(record.score)} in {count(record.trials, 'episode')}, "
            f"digest {record.digest[:DIGEST_SHOWN]}"
        )
    return (
        f"{count(record.defeats, 'defeat')} in {count(record.trials, 'trial')}, "
        f"{_figure(record.steps, ',.0f')} steps a trial, digest {record.digest[:DIGEST_SHOWN]}"
    )


def _figure(value: float | None, form: str) -> str:
    return NOT_APPLICABLE if value is None else f"{value:{form}}"


def _ratio(figure: Estimate | None) -> str:
    return estimate(figure, ".2g" if figure and figure.value < 0.1 else ".2f", "×")
